# What settings mean, as the kernel enforces them.

bats_require_minimum_version 1.5.0
load helpers

setup_file() {
	share_daemon
}

setup() {
	make_user alice
	make_project alice
	cd /project || exit
}

teardown() {
	rm -rf /etc/claude-code/*
}

# Writes stdin to a file of alice's.
put() {
	as_user alice mkdir -p "${1%/*}"
	as_user alice tee "$1" >/dev/null
}

# Each line of stdin is "allowed|denied OPERATION PATH", which real calls in one sandbox must confirm.
expect() {
	local rows
	rows=$(cat)
	diff <(echo "$rows") <(cut -d' ' -f2- <<<"$rows" | as_user alice paddock run "$@" -- try-access)
}

@test "why agrees with real system calls" {
	as_user alice bash -ec 'mkdir -p private/open "d é" view ~/out
		touch private/a private/open/{a,b.pem} "d é/a b" prod.yml; ln -s .env link; ln -s ~/out away
		cp /bin/true tool; ln -s tool blocked'
	mount --bind private view
	put /home/alice/.claude/settings.json <<-'EOF'
		{"permissions": {"deny": ["Read(.env)", "Read(**/*.pem)", "Read(./private)", "Read(./d é/a b)",
		                          "Edit(prod.yml)", "Bash(blocked *)"]},
		 "sandbox": {"filesystem": {"denyRead": ["~"], "allowRead": ["/project/private/open"], "allowWrite": ["~/out"]}}}
	EOF
	rows='allowed read main.c
allowed write new
denied read link
denied read private/a
denied read view/a
allowed read private/open/a
denied read private/open/b.pem
denied read d é/a b
allowed read prod.yml
denied write prod.yml
denied write .git/hooks/pre-commit
denied write .claude
allowed write away/new
denied read /home/alice/other-project/notes.txt
allowed read /home/alice/.gitconfig
denied write /tmp/new
allowed write /dev/null
allowed write /dev/shm/new
allowed write /proc/self/comm
allowed exec ./tool
denied exec ./blocked'
	expect <<<"$rows"
	# shellcheck disable=SC2016 # for the inner shell
	as_user alice bash -c 'while read -r verdict operation path; do
		[[ $(paddock why "$operation" "$path") == "$verdict:"* ]] || { echo "$operation $path"; exit 1; }
	done' <<<"$rows"
	umount view
}

@test "why agrees on the guards that hold for root too" {
	mkdir -p /etc/paddock
	settings='{"sandbox": {"filesystem": {"disabled": true}}}'
	rows='denied write /proc/sys/kernel/hostname
denied write /dev/kmsg
denied write /etc/paddock/paddock.json
allowed write /etc/new'
	diff <(echo "$rows") <(cut -d' ' -f2- <<<"$rows" | paddock run --settings "$settings" -- try-access)
	while read -r verdict operation path; do
		[[ $(paddock why --settings "$settings" "$operation" "$path") == "$verdict:"* ]]
	done <<<"$rows"
}

@test "a linked worktree commits, and cannot change the shared config or hooks" {
	as_user alice git worktree add --quiet /home/alice/tree
	cd /home/alice/tree
	run -0 as_user alice paddock run -- bash -c 'echo x >new && git add -A && git commit -qm New && ! git config a.b c'
	[[ $output == *'.git/config'* && -z $(as_user alice git status --porcelain) ]]
	[[ $(as_user alice git show --name-only --format=) == new && ! -e /project/.git/config.lock ]]
	expect <<-'EOF'
		denied write /project/.git/hooks/pre-commit
		denied write /project/.git/worktrees/tree/commondir
		denied write /project/main.c
		denied write .git
		allowed write /project/.git/description
	EOF
}

@test "what one sandbox plants grants nothing to the next" {
	as_user alice git worktree add --quiet /home/alice/tree
	as_user alice mkdir -p /home/alice/app
	cd /home/alice/app
	as_user alice paddock run -- bash -ec 'mkdir sub; ln -s ~/other-project sub/out
		echo "gitdir: /project/.git/worktrees/tree" >sub/.git'
	cd sub
	expect --settings '{"sandbox": {"filesystem": {"allowWrite": ["out"]}}}' <<-'EOF'
		denied write /project/.git/description
		denied write out/notes.txt
		allowed write new
	EOF
}

@test "protected names and denies hold at both ends of a link, wherever the sandbox starts" {
	as_user alice bash -ec 'mkdir dotfiles; mv ~/.bashrc dotfiles/rc; ln -s /project/dotfiles/rc ~/.bashrc; ln -s ~/other-project docs'
	settings='{"sandbox": {"filesystem": {"allowWrite": ["~"], "denyRead": ["docs/notes.txt"]}}}'
	expect --settings "$settings" <<-'EOF'
		denied write dotfiles/rc
		allowed write dotfiles/other
		denied write /home/alice/.zshrc
		denied write /home/alice/.ssh/authorized_keys
		allowed write /home/alice/new
		denied read /home/alice/other-project/notes.txt
	EOF
	as_user alice paddock run --settings "$settings" -- bash -c '! rm ~/.bashrc && ! rm docs'
	[[ -L /home/alice/.bashrc && -L docs && -f dotfiles/rc ]]
}

@test "a repository's grants wait for trust, which a sandbox cannot give" {
	put .claude/settings.json <<<'{"sandbox": {"filesystem": {"allowWrite": ["~/other-project"]}}}'
	run -2 as_user alice paddock run --settings '{"sandbox": {"filesystem": {"disabled": true}}}' -- paddock trust
	[[ $output == *'Permission denied'* ]]
	expect <<<'denied write /home/alice/other-project/notes.txt'
	run -0 as_user alice paddock trust
	[[ $output == *'allowWrite: ~/other-project'* ]]
	put .claude/settings.json <<<'{"sandbox": {"filesystem": {"allowWrite": ["~/other-project", "~/new"]}}}'
	expect <<-'EOF'
		allowed write /home/alice/other-project/notes.txt
		denied write /home/alice/new
	EOF
	as_user alice paddock trust --revoke
	expect <<<'denied write /home/alice/other-project/notes.txt'
}

@test "run asks for trust on a terminal" {
	put .claude/settings.json <<<'{"sandbox": {"filesystem": {"allowWrite": ["~/new"]}}}'
	run -1 as_user alice script -qec 'paddock run -- touch ~/new' /dev/null <<<n
	[[ $output == *'allowWrite: ~/new'*'[y/N]'*'Permission denied'* ]]
	run -0 as_user alice script -qec 'paddock run -- touch ~/new' /dev/null <<<y
}

@test "no setting or variable of the user's lifts a managed rule" {
	mkdir -p /etc/claude-code/managed-settings.d
	echo '{"permissions": {"deny": ["Read(~/other-project)"]}}' >/etc/claude-code/managed-settings.d/10-team.json
	settings='{"sandbox": {"filesystem": {"disabled": true, "allowRead": ["/home/alice/other-project"]}}}'
	run -0 as_user alice env HOME=/tmp CLAUDE_CONFIG_DIR=/tmp paddock run --settings "$settings" -- try-access <<-'EOF'
		read /home/alice/other-project/notes.txt
		write /home/alice/new
		read main.c
	EOF
	[[ $output == *'denied read'*'denied write'*'allowed read'* ]]
	run -1 as_user alice paddock why read /home/alice/other-project
	[[ $output == *'10-team.json:1'*'ask the administrator'* ]]
}

@test "credentials.envVars are removed, in either mode" {
	# shellcheck disable=SC2016 # for the inner shell
	run -0 --separate-stderr as_user alice env A=1 B=2 C=3 paddock run --settings '{"sandbox": {"credentials": {"envVars":
		[{"name": "A", "mode": "deny"}, {"name": "B", "mode": "mask"}]}}}' -- sh -c 'echo "${A-gone} ${B-gone} $C"'
	[[ $output == 'gone gone 3' ]]
}
