# What can be said of the hub's package without installing it.

bats_require_minimum_version 1.5.0

@test "the hub's unit leaves it next to nothing" {
	run -0 systemd-analyze security --offline true --threshold 15 \
		"$BUILD/hub-deb/debian/paddock-hub/lib/systemd/system/paddock-hub.service"
}

@test "the two packages share no file" {
	files() { dpkg-deb --fsys-tarfile "$BUILD/$1.deb" | tar t | grep -v '/$'; }
	files paddock-hub | grep -qx ./usr/bin/paddock-hub
	[[ -z $(sort <(files paddock) <(files paddock-hub) | uniq --repeated) ]]
}
