# Real toolchains, with only their mock registries listed, and again under the hardened example.
# shellcheck disable=SC2154,SC2016  # bats sets $status and $output, and the helpers $events and the like.

load ../e2e/run-helpers
load ../e2e/mock-network

# The hardened example lists this name too.
export REGISTRY=a.b.internal.test SSH_AUTH_SOCK=/scratch/notes/agent

publish_npm_package() {
	mkdir "$MOCK/package"
	echo '{"name": "greet", "version": "1.0.0"}' >"$MOCK/package/package.json"
	echo 'module.exports = "hello from npm"' >"$MOCK/package/index.js"
	tar -C "$MOCK" -czf "$MOCK/files/greet-1.0.0.tgz" package
}

publish_wheel() (
	local about=greet-1.0.dist-info wheel=greet-1.0-py3-none-any.whl
	mkdir -p "$MOCK/wheel/$about" "$MOCK/files/simple/greet"
	cd "$MOCK/wheel" || exit
	echo 'print("hello from pip")' >greet.py
	printf 'Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n' >$about/METADATA
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$about/WHEEL
	: >$about/RECORD
	/usr/bin/python3 -m zipfile -c "$MOCK/files/simple/greet/$wheel" greet.py $about
	echo "<a href=\"$wheel\">$wheel</a>" >"$MOCK/files/simple/greet/index.html"
)

start_git_server() {
	make_user git
	ssh-keygen -q -t ed25519 -N '' -f "$MOCK/host-key"
	ssh-keygen -q -t ed25519 -N '' -f "$MOCK/user-key"
	install -o git -m 600 "$MOCK/user-key.pub" /home/git/.ssh/authorized_keys
	mkdir -p /run/sshd
	in_mock_network /usr/sbin/sshd -f /dev/null -h "$MOCK/host-key" -o PidFile="$MOCK/sshd.pid" -o UsePAM=no
	as_user alice ssh-agent -a "$SSH_AUTH_SOCK" 3>&- | sed -n 's/^SSH_AGENT_PID=\([0-9]*\).*/\1/p' >"$MOCK/agent.pid"
	ssh-add -q "$MOCK/user-key"
}

setup_file() {
	set_the_scene
	start_mock_network
	publish_npm_package
	publish_wheel
	start_git_server
	echo '{"allowSshAgent": true}' >/etc/paddock/paddock.json
	start_daemon
}

teardown_file() {
	stop_daemon
	clear_the_scene
	stop_mock_network
}

setup() { begin_test; }
teardown() { cp "$events" "/out/toolchains-$BATS_TEST_NUMBER.events" || true; }

# Usage: under_both_policies SET_UP SCRIPT CHECK
# SET_UP and CHECK are functions that run outside. SCRIPT runs inside, and must succeed.
under_both_policies() {
	local settings
	for settings in "{\"sandbox\": {\"network\": {\"allowedDomains\": [\"$REGISTRY\"]}}}" "$(<"$HARDENED")"; do
		cd / || return
		make_user alice
		make_project alice
		cd /project || return
		echo "$settings" >/home/alice/.claude/settings.json
		"$1"
		chown -R alice: /project /home/alice
		: >"$events" && chown alice "$events"
		run confined -- timeout 200 bash -ec "$2" </dev/null
		echo "$output"
		[[ $status == 0 ]]
		"$3"
	done
}

nothing_was_refused() {
	[[ $output != *"paddock: refused"* ]]
}

@test "make and gcc build, and an editor saves" {
	under_both_policies true '
		vim -es -c "%s/hello/edited/" -c wq main.c
		make -s main
		[[ $(./main) == edited ]]' nothing_was_refused
}

@test "git clones, commits, rebases, adds a worktree and pushes through the ssh-agent" {
	set_up() {
		rm -rf /home/git/app.git
		git clone -q --bare /run/guest/project /home/git/app.git
		chown -R git: /home/git
		echo "$REGISTRY $(<"$MOCK/host-key.pub")" >/etc/ssh/ssh_known_hosts
		git config -f .git/config remote.origin.url "git@$REGISTRY:app.git"
		git config -f .git/config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
	}
	check() {
		[[ $(as_user git git -C /home/git/app.git log --format=%s topic | xargs) == "Topic Main Start" ]]
		[[ $(as_user git git -C /home/git/app.git log -1 --format=%s cloned) == Cloned ]]
		[[ $output == *"/project/.git/config"*allowGitConfig* ]]
		run ! grep -q topic .git/config
	}
	under_both_policies set_up '
		git clone -q "git@$REGISTRY:app.git" copy
		git -C copy commit -q --allow-empty -m Cloned
		git -C copy push -q origin HEAD:cloned
		git worktree add -q -b topic tree
		echo topic >tree/topic && git -C tree add topic && git -C tree commit -qm Topic
		echo main >>README.md && git commit -qam Main
		git -C tree rebase -q main
		git push -q -u origin topic' check
}

@test "npm ci and npm test, with a cache that stays out of the user's own" {
	set_up() {
		local sum
		sum=sha512-$(openssl dgst -sha512 -binary "$MOCK/files/greet-1.0.0.tgz" | base64 -w0)
		echo '{"name": "app", "dependencies": {"greet": "1.0.0"}, "scripts": {"test": "node -p \"require(process.argv[1])\" greet"}}' >package.json
		cat >package-lock.json <<-EOF
			{"name": "app", "lockfileVersion": 3, "packages": {
			 "": {"name": "app", "dependencies": {"greet": "1.0.0"}},
			 "node_modules/greet": {"version": "1.0.0", "integrity": "$sum",
			                        "resolved": "https://$REGISTRY/files/greet-1.0.0.tgz"}}}
		EOF
		printf '%s\n' "registry=https://$REGISTRY/files/" "cafile=$MOCK_CA" fetch-retries=0 >.npmrc
	}
	check() {
		[[ $output == *"hello from npm"* && ! -e /home/alice/.npm ]]
		nothing_was_refused
		compgen -G '/home/alice/.cache/paddock/projects/*/npm/_cacache/content-v2/sha512/*'
	}
	under_both_policies set_up 'npm ci --no-audit; npm test' check
}

@test "a Python venv installs with pip" {
	check() {
		[[ $output == *"hello from pip"* && ! -e /home/alice/.cache/pip ]]
		nothing_was_refused
	}
	under_both_policies true '
		/usr/bin/python3 -m venv venv
		venv/bin/pip install -q --cert "$MOCK_CA" --retries 0 --index-url "https://$REGISTRY/files/simple" greet
		venv/bin/python -m greet' check
}

@test "one project's sandbox cannot write another's cache, nor the user's own" {
	as_user alice mkdir -p /home/alice/.npm
	cd /home/alice/other-project || return
	other=$(confined -- bash -c 'mkdir "$npm_config_cache" && echo "$npm_config_cache"')
	cd /project || return
	for folder in "$other" /home/alice/.npm; do
		run confined -- touch "$folder/planted"
		refused
	done
}
