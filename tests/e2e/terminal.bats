# `paddock run` at a terminal, driven through tmux as a person would.
# shellcheck disable=SC2016  # The lines are expanded by the shell that they are typed into.

load run-helpers

terminal() {
	tmux -S /scratch/notes/tmux "$@"
}

setup_file() {
	set_the_scene
	share_daemon
}

teardown_file() { clear_the_scene; }

setup() {
	begin_test
	terminal new-session -d -x 120 -y 50 env HOME=/home/alice PS1='outer> ' \
		setpriv --reuid alice --regid alice --clear-groups bash --norc 3>&-
	shows '^outer>'
}

teardown() {
	terminal capture-pane -p
	terminal kill-server
	wait_until [ ! -e "/proc/$(terminal display -p '#{pid}' 2>/dev/null || echo gone)" ]
}

screen_has() {
	terminal capture-pane -p | grep -q -- "$1"
}

shows() {
	wait_until screen_has "$1"
}

enter() {
	terminal send-keys "$1" Enter
}

@test "an interactive shell keeps its terminal and its job control" {
	enter "paddock run -- env HISTFILE= PS1='inner> ' bash --norc"
	shows '^inner>'
	enter 'sh -c "echo on \$(tty); exec sleep 1000"'
	shows '^on /dev/pts/'
	terminal send-keys C-z
	shows 'Stopped.*sleep'
	enter 'kill %1; suspend'
	shows 'Stopped.*paddock run'
	enter fg
	enter 'echo back in ${PADDOCK_SANDBOX:+the sandbox}; exit 3'
	shows '^back in the sandbox'
	enter 'echo status $?'
	shows '^status 3'
	run ! screen_has 'no job control\|paddock: '
}

@test "Ctrl-Z stops the job, fg resumes it and Ctrl-C ends it" {
	enter 'paddock run -- bash -c "echo up; read -r word; echo got \$word; exec sleep 1000"'
	shows '^up'
	terminal send-keys C-z
	shows 'Stopped.*paddock run'
	enter fg
	enter this
	shows '^got this'
	terminal send-keys C-c
	enter 'echo status $?'
	shows '^status 130'
}

@test "a program that suspends itself takes the job along" {
	enter 'paddock run -- bash -c "kill -TSTP 0; echo re\sumed"'
	shows 'Stopped.*paddock run'
	enter fg
	shows '^resumed'
	run ! screen_has 'paddock: '
}

@test "the summary waits until a full-screen program has ended" {
	enter 'paddock run --events events -- bash -c "tput smcup; cat .env 2>/dev/null; read -r; tput rmcup"'
	wait_until [ -s events ]
	run ! screen_has 'refused'
	enter ''
	shows '^paddock: refused 1 operation'
}
