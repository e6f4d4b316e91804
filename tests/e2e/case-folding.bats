# Filesystems that find a file under any spelling, and keep the spelling that came first.
# shellcheck disable=SC2154  # The helpers set variables.

load run-helpers

setup_file() {
	set_the_scene
	modprobe --all loop vfat
	share_daemon
}

teardown_file() { clear_the_scene; }

setup() {
	begin_test
	image=/scratch/notes/image disk=/scratch/notes/disk
	truncate -s 16M "$image"
	mkdir -p "$disk"
}

teardown() {
	cd / && umount "$disk" && rm -r "$image" "$disk"
}

# Mounting afresh makes the kernel forget the spellings that it has seen.
every_spelling_is_judged() { # MOUNT_OPTIONS
	mkdir "$disk/work/Secrets"
	echo SECRET | tee "$disk"/work/{.env,key.pem,Secrets/a}
	echo open >"$disk/work/Notes.txt"
	umount "$disk"
	mount -o "$1" "$image" "$disk"
	cd "$disk/work" || return
	run confined --settings "{\"sandbox\": {\"filesystem\": {\"denyRead\": [\"$PWD/Secrets\"]}}}" -- \
		cat NOTES.TXT .ENV KEY.Pem sECRETS/A
	[[ ${lines[0]} == open && $(grep -c 'Permission denied' <<<"$output") == 3 ]]
	[[ $output != *$'\nSECRET'* && $output == *"Read(./.env)"* ]]
	[[ $(cat .ENV KEY.Pem sECRETS/A) == $'SECRET\nSECRET\nSECRET' ]]
	why_agrees $'allowed read NOTES.TXT\ndenied read .ENV\ndenied write .MCP.json\ndenied write café'
}

why_agrees() { # ROWS
	local verdict operation path
	[[ $(cut -d' ' -f2- <<<"$1" | as_user alice paddock run -- try-access) == "$1" ]]
	while read -r verdict operation path; do
		[[ $(as_user alice paddock why "$operation" "$path") == "$verdict:"* ]]
	done <<<"$1"
}

@test "FAT: no spelling of a denied name opens it, nor does its short name" {
	mkfs.vfat "$image"
	mount -o loop,umask=0 "$image" "$disk"
	mkdir "$disk/work"
	every_spelling_is_judged loop,umask=0
	echo 2 >/proc/sys/vm/drop_caches
	run confined -- cat 'ENV~1'
	refused
	[[ $(<'ENV~1') == SECRET ]]
}

@test "ext4 with casefold: no spelling of a denied name opens it, Unicode ones included" {
	mkfs.ext4 -q -O casefold "$image"
	mount -o loop "$image" "$disk"
	install -d -o alice "$disk/work"
	chattr +F "$disk/work"
	every_spelling_is_judged loop
	echo 2 >/proc/sys/vm/drop_caches
	run confined -- cat $'\xe2\x84\xaaey.pem' # With the Kelvin sign.
	refused
	[[ $(<$'\xe2\x84\xaaey.pem') == SECRET ]]
	install -d -o alice "$disk/exact"
	cd "$disk/exact"
	why_agrees $'allowed write .ENV\nallowed write café'
}
