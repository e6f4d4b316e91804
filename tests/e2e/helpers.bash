# What tests in the guest share. Everything here changes the system, so it refuses to run elsewhere.

if [[ ! -d /run/guest ]]; then
	echo "These tests only run in the guest: use make test-guest" >&2
	exit 1
fi

REPOSITORY=$(realpath "${BASH_SOURCE[0]%/*}/../..")
export REPOSITORY BUILD=${BUILD:-$REPOSITORY/build}
export DAEMON_LOG=/run/guest/daemon.log DAEMON_PID_FILE=/run/guest/daemon.pid

# The checkout may be closed to ordinary users, so paddock and tests/tools go to /usr/local/bin.
install_programs() {
	[[ ! -e /run/guest/installed ]] || return 0
	find "$BUILD" "$BUILD/tests/tools" -maxdepth 1 -type f -executable \
		-exec install -t /usr/local/bin {} + 2>/dev/null || [[ -x /usr/local/bin/paddock ]]
	: >/run/guest/installed
}

# Usage: wait_until [-t SECONDS] COMMAND...
wait_until() {
	local limit=30 start=$SECONDS
	if [[ $1 == -t ]]; then
		limit=$2
		shift 2
	fi
	until "$@"; do
		if ((SECONDS - start > limit)); then
			echo "still failing after $limit s: $*" >&2
			return 1
		fi
		sleep 0.05
	done
}

process_is_gone() {
	local stat
	! read -r stat 2>/dev/null <"/proc/$1/stat" || [[ ${stat##*) } == Z* ]]
}

# Makes the user if need be, with a group of that name, and gives it a fresh home on tmpfs.
# Every secret in it holds the word SECRET.
make_user() {
	local name=$1 home=/home/$1 id
	if [[ $name != root ]] && ! grep -q "^$name:.*:paddock test:" /etc/passwd; then
		id=$((42000 + $(wc -l </etc/passwd)))
		sed -i "/^$name:/d" /etc/passwd /etc/group
		echo "$name:*:$id:$id:paddock test:$home:/bin/bash" >>/etc/passwd
		echo "$name:x:$id:" >>/etc/group
	fi
	fresh_tmpfs "$home"
	mkdir -p "$home"/{.ssh,.aws,.claude,other-project}
	echo "made-up SECRET key" >"$home/.ssh/id_ed25519"
	echo "aws_secret_access_key = made-up SECRET" >"$home/.aws/credentials"
	echo "made-up SECRET plans" >"$home/other-project/notes.txt"
	echo "# start-up file" >"$home/.bashrc"
	printf '[user]\nname = %s\nemail = %s@example.test\n' "$name" "$name" >"$home/.gitconfig"
	chown -R "$name:" "$home"
}

# Usage: make_project USER [FOLDER]
# A fresh git repository on tmpfs, with README.md, Makefile and main.c committed and .env ignored.
make_project() {
	local folder=${2:-/project} template=/run/guest/project
	[[ -d $template ]] || make_project_template "$template"
	fresh_tmpfs "$folder"
	cp -r "$template/." "$folder"
	chown -R "$1:" "$folder"
}

make_project_template() (
	git init --quiet --initial-branch main "$1"
	cd "$1" || exit
	echo "# A project" >README.md
	echo "main: main.c" >Makefile
	printf '#include <stdio.h>\nint main(void) { return puts("hello") < 0; }\n' >main.c
	printf '.env\nmain\n' >.gitignore
	echo "TOKEN=made-up SECRET" >.env
	git add .
	git -c user.name=test -c user.email=test@example.test commit --quiet --message Start
)

fresh_tmpfs() {
	umount --lazy "$1" 2>/dev/null || mkdir -p "$1"
	mount -t tmpfs -o mode=755 tmpfs "$1"
}

# Usage: as_user USER COMMAND...
# Keeps the working directory and the environment, except for the user's identity.
as_user() {
	HOME=/home/$1 USER=$1 LOGNAME=$1 setpriv --reuid "$1" --regid "$1" --clear-groups -- "${@:2}"
}

daemon_answers() {
	paddock status &>/dev/null
}

daemon_has_settled() {
	daemon_answers || process_is_gone "$1"
}

# Usage: start_daemon [WORD]..., where the words stand for `paddock`.
# Its output goes to $DAEMON_LOG. bats would wait for anything that keeps descriptor 3.
# shellcheck disable=SC2120
start_daemon() {
	install_programs
	stop_daemon
	env --chdir / "${@:-paddock}" daemon </dev/null &>"$DAEMON_LOG" 3>&- 4>&- &
	echo $! >"$DAEMON_PID_FILE"
	disown $!
	if ! wait_until -t 120 daemon_has_settled $! || process_is_gone $!; then
		echo "paddock daemon did not start: $(<"$DAEMON_LOG")" >&2
		return 1
	fi
}

# Loading the programs takes seconds under emulation, so most suites use one daemon between them.
share_daemon() {
	if [[ ! -e $DAEMON_PID_FILE ]] || ! daemon_answers; then
		start_daemon
	fi
}

stop_daemon() {
	signal_daemon TERM
}

# Sends the signal to the daemon that start_daemon started, and waits for its end.
signal_daemon() {
	local pid
	[[ -e $DAEMON_PID_FILE ]] || return 0
	pid=$(<"$DAEMON_PID_FILE")
	rm "$DAEMON_PID_FILE"
	process_is_gone "$pid" || kill -s "$1" "$pid"
	wait_until process_is_gone "$pid"
}
