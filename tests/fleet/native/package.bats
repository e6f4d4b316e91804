# What can be said of the package and the sources without installing anything.

bats_require_minimum_version 1.5.0

PACKED=$BUILD/deb/debian/paddock/usr

commands() {
	"$BUILD/paddock" --help | awk '/^  [a-z]/ { print $1 }'
}

completions() {
	# shellcheck disable=SC2016  # The inner shell expands these.
	bash -c 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _paddock "$1"; echo "${COMPREPLY[*]}"' \
		"$PACKED/share/bash-completion/completions/paddock" "$BUILD/paddock" "$@"
}

@test "lintian finds no errors or warnings" {
	local tools
	tools=$(tests/fleet/unpack lintian lintian)
	export PERL5LIB PATH=$PATH:$tools/usr/bin LD_LIBRARY_PATH
	PERL5LIB=$(printf '%s:' "$tools"/usr/share/perl5 "$tools"/usr/lib/*/perl5/*)
	LD_LIBRARY_PATH=$(echo "$tools"/usr/lib/*-linux-gnu)
	run -0 "$tools/usr/share/lintian/bin/lintian" --allow-root --fail-on error,warning "$BUILD"/paddock{,-hub}.deb
}

@test "every command has --help, --version and a man page with all of its options" {
	local command option page
	for command in $(commands); do
		run -0 "$BUILD/paddock" "$command" --version
		[[ $output == "paddock "[0-9]* ]]
		run -0 "$BUILD/paddock" "$command" --help
		[[ $output == "Usage: paddock $command"* ]]
		page=$(zcat "$PACKED/share/man/man1/paddock-$command.1.gz" | sed 's/\\-/-/g')
		while read -r option; do
			[[ $page == *"$option"* ]]
		done < <(grep -oE -- '--[a-z-]+' <<<"$output")
	done
	[[ -s $PACKED/share/man/man1/paddock.1.gz && -s $PACKED/share/man/man1/paddock-export.1.gz ]]
}

@test "completion offers commands, options and modes" {
	[[ $(completions at) == attach ]]
	[[ $(completions run --se) == --settings ]]
	[[ $(completions attach --mode a) == audit ]]
	[[ " $(completions run -- bas) " == *" bash "* ]]
}

@test "the sources compile for arm64" {
	local headers
	headers=$(tests/fleet/unpack arm64 libc6-dev-arm64-cross linux-libc-dev-arm64-cross)
	# The C library's and the kernel's headers are arm64's. Other libraries' are this machine's.
	find loader userspace -name '*.c' ! -path 'userspace/hub/*' -print0 | xargs -0 -n 1 -P "$(nproc)" \
		clang --target=aarch64-linux-gnu -std=gnu11 -D_GNU_SOURCE -DPADDOCK_VERSION='"0"' -Wall -Wextra \
		-Werror -Ibpf -Iloader -Iuserspace -I"$BUILD/generated" \
		-isystem "$headers/usr/aarch64-linux-gnu/include" -idirafter /usr/include \
		-idirafter "/usr/include/$(gcc -print-multiarch)" -c -o /dev/null
}
