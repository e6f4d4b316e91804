# The hub's package, under systemd. It is gone again when the other suites run.

load helpers

as_hub() {
	runuser -u paddock-hub -- paddock-hub "$@"
}

answers() { # STATUS PATH [CURL OPTION]...
	[[ $(curl --silent --noproxy '*' --output /dev/null --write-out '%{http_code}' \
		--header 'Content-Type: application/json' "${@:3}" "$url$2") == "$1" ]]
}

@test "the hub installs as a service, which its commands manage and a purge removes" {
	local url=http://127.0.0.1:4318 password token
	dpkg --install --force-depends --no-triggers --force-unsafe-io "$BUILD/paddock-hub.deb"
	wait_until answers 200 /health
	[[ $(ps -o user:20= --pid "$(systemctl show --value --property MainPID paddock-hub)") == paddock-hub ]]
	password=$(as_hub add-user admin) token=$(as_hub add-host laptop)
	answers 200 /api/login --data "{\"user\": \"admin\", \"password\": \"$password\"}"
	run -1 grep password <(journalctl --unit paddock-hub)

	install -d -m 750 -g paddock-hub /etc/paddock-hub
	openssl req -x509 -newkey ed25519 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1 \
		-keyout /etc/paddock-hub/hub.key -out /etc/paddock-hub/hub.crt
	chown paddock-hub /etc/paddock-hub/hub.key
	sed -i 's/^#OPTIONS/OPTIONS/' /etc/default/paddock-hub
	systemctl restart paddock-hub
	url=${url/http/https}
	wait_until answers 200 /v1/logs --cacert /etc/paddock-hub/hub.crt --data '{}' \
		--header "Authorization: Bearer $token"

	dpkg --purge --no-triggers paddock-hub
	run -3 systemctl is-active paddock-hub
	[[ ! -e /var/lib/paddock-hub && ! -e /etc/default/paddock-hub ]]
}
