# Real programs against real servers, and the events that their refusals leave.
# shellcheck disable=SC2016,SC2154  # Scripts expand in the sandbox; the helpers set variables.

load network-helpers

setup_file() {
	set_network_scene --host-record=proxy.example.test,198.51.100.53
}

teardown_file() { clear_network_scene; }
setup() { begin_network_test; }
teardown() { end_network_test; }

@test "hardened.json: listed names work over IPv4 and IPv6, and each refusal is one event" {
	install -o alice "$HARDENED" "$SETTINGS"
	run -0 confined -- bash -c '
		curl -sS -4 https://api.example.test http://a.b.internal.test
		curl -sS -6 http://api.example.test https://a.b.internal.test
		curl -s https://unlisted.example.test; echo "unlisted $?"
		: </dev/tcp/$MOCK_UNLISTED_V4/80
		curl -s -m 20 --connect-to ::api.example.test: https://tenant.example.test; echo "SNI $?"
		curl -s -m 20 -H "Host: tenant.example.test" api.example.test:8080; echo "Host $?"'
	[[ $output == *"unlisted 6"*"Operation not permitted"*"SNI 35"*"Host 56"* ]]
	[[ $(grep -c ' 200$' "$MOCK/web.log") == 4 ]]
	never_logged dns unlisted
	never_logged web 'tenant.* 200'
	was_refused resolve unlisted.example.test
	was_refused connect "$MOCK_UNLISTED_V4:80"
	was_refused request tenant.example.test:443
	was_refused request tenant.example.test:8080
	has_event '.class_uid == 4003 and .actor.process.name == "curl"'
	[[ $(jq -s 'map(select(.class_uid > 4000)) | length' "$events") == 4 ]]
}

@test "audit mode records and allows" {
	run -0 paddock run --mode audit --events "$events" -- \
		curl -sS http://unlisted.example.test "http://$MOCK_INTERNAL_V4"
	[[ $output == *"hello from unlisted.example.test"*"hello from $MOCK_INTERNAL_V4"* ]]
	has_event '.action_id == 1 and .class_uid == 4003 and .unmapped.target == "unlisted.example.test"'
	has_event ".action_id == 1 and .unmapped.target == \"$MOCK_INTERNAL_V4:80\""
}

@test "wget, Python, Node and a static program work unchanged" {
	cat >fetch.js <<-'EOF'
		fetch("https://api.example.test/node").then(reply => reply.text()).then(console.log)
	EOF
	run -0 confined -- bash -ec '
		wget -qO- --ca-certificate "$MOCK_CA" https://api.example.test/wget
		/usr/bin/python3 -c "import urllib.request as r; r.urlopen(\"https://a.b.internal.test/python\")"
		node fetch.js
		busybox nslookup api.example.test
		busybox wget -qO- "http://api.example.test/static"'
	[[ $(<"$MOCK/web.log") == *"/wget 200"*"/python 200"*"/node 200"*"/static 200" ]]
}

@test "git works over HTTPS and SSH" {
	git -c safe.directory='*' clone --quiet --bare --no-local --upload-pack \
		'git -c safe.directory=* upload-pack' /project "$MOCK/files/repo.git"
	git -C "$MOCK/files/repo.git" update-server-info
	ssh-keygen -q -t ed25519 -N '' -f key
	chown alice key
	install -m 600 key "$MOCK/host-key"
	mkdir -p /run/sshd
	in_mock_network /usr/sbin/sshd -f /dev/null -h "$MOCK/host-key" -o "PidFile=$MOCK/ssh.pid" \
		-o AuthorizedKeysFile=/project/key.pub -o StrictModes=no
	export GIT_SSH_COMMAND='ssh -F none -i /project/key -o KexAlgorithms=curve25519-sha256 \
		-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null'
	run -0 confined -- bash -ec '
		git clone --quiet https://api.example.test/files/repo.git copy
		git -C copy push --quiet a.b.internal.test:/project HEAD:refs/heads/pushed'
	[[ -e .git/refs/heads/pushed ]]
}

@test "the hosts file, search domains and a changed resolv.conf are followed" {
	cp /etc/hosts "$log.hosts"
	echo "198.51.100.12 early.internal.test # a comment" >>/etc/hosts
	start_shell
	inside 'curl -sS early.internal.test'
	printf '198.51.100.13 late.internal.test\n%s sly.test\n' "$MOCK_UNLISTED_V4" >>/etc/hosts
	wait_until inside 'curl -sS late.internal.test'
	fails_inside 'not permitted' ': </dev/tcp/sly.test/80'
	cp "$log.hosts" /etc/hosts

	in_mock_network echo-server "$MOCK/echo.pid" "$MOCK_SHARED_V4" 7
	printf 'nameserver %s\nsearch corp.test example.test\noptions ndots:5\n' "$MOCK_DNS_V6" \
		>"$MOCK/resolv.conf"
	inside 'getent ahostsv4 api && getent ahostsv4 api.example.test'
	grep -q "api.example.test from $MOCK_HOST_V6" "$MOCK/dns.log"
	echo "options ndots:1" >>"$MOCK/resolv.conf"
	inside '! getent ahosts unlisted.test'
	end_shell
	[[ $(jq -r 'select(.class_uid == 4003).unmapped.target' "$events" | tail -n 1) == unlisted.test ]]
	never_logged dns corp.test
}

@test "a company proxy passes allowed names, through CONNECT only" {
	printf 'Port 3128\nPidFile "%s"\nLogFile "%s"\nBasicAuth dev made-up\n' "$MOCK"/proxy.{pid,log} \
		>"$MOCK/proxy.conf"
	in_mock_network tinyproxy -c "$MOCK/proxy.conf"
	wait_until grep -q 'main loop' "$MOCK/proxy.log"
	export HTTPS_PROXY=http://dev:made-up@proxy.example.test:3128
	run -0 confined -- bash -c '
		curl -sS https://api.example.test
		curl -s -m 20 https://unlisted.example.test || echo "CONNECT refused"
		curl -s -m 20 --connect-to ::api.example.test: https://tenant.example.test || echo "SNI refused"
		curl -s -m 20 -x "$HTTPS_PROXY" http://api.example.test || echo "GET refused"'
	[[ $output == "hello from api.example.test"*"CONNECT refused"*"SNI refused"*"GET refused"* ]]
	never_logged proxy unlisted
	was_refused request unlisted.example.test:443
	was_refused request tenant.example.test:443
	was_refused request "$MOCK_DNS_V4:3128" "through CONNECT"

	network_settings "$ALLOWED, \"allowManagedDomainsOnly\": true" "$MANAGED"
	run -5 confined -- curl -sS https://api.example.test
}

@test "a dev server answers this host only with allowLocalBinding, and other hosts never" {
	start_shell
	inside 'echo-server server.pid :: 8002 && : </dev/tcp/127.0.0.1/8002'
	run -124 timeout 1.5 bash -c ': </dev/tcp/::1/8002'
	network_settings '"allowLocalBinding": true'
	as_user alice paddock reload
	timeout 10 bash -c 'exec 5<>/dev/tcp/::1/8002 && echo hi >&5 && read -r <&5'
	run -124 in_mock_network timeout 1 bash -c ": </dev/tcp/$MOCK_HOST_V4/8002"
	run -1 as_user alice paddock run -- bash -c ': </dev/tcp/127.0.0.1/8002'
	[[ $output == *"Operation not permitted"* ]]
	inside 'kill "$(<server.pid)"'
	end_shell
	[[ $(jq -s 'map(select(.unmapped.operation == "accept")) | length' "$events") == 2 ]]
}

@test "a rule for every domain does not open this host's services" {
	echo '{"permissions": {"allow": ["WebFetch(domain:*)"]}}' >"$SETTINGS"
	echo-server "$MOCK/service.pid" 127.0.0.1 6379
	run -1 confined -- bash -c 'curl -sS unlisted.example.test; : </dev/tcp/127.0.0.1/6379'
	[[ $output == "hello from unlisted.example.test"*"Operation not permitted"* ]]
}

@test "unix sockets outside are refused unless listed" {
	cat >sockets.py <<-'EOF'
		import errno, socket, sys
		keep = []
		for name in sys.argv[2:]:
		    keep.append(socket.socket(socket.AF_UNIX))
		    address = name.replace("@", "\0")
		    if sys.argv[1] == "listen":
		        keep[-1].bind(address)
		        keep[-1].listen()
		    else:
		        print(errno.errorcode.get(keep[-1].connect_ex(address), "connected"), end=" ")
		if sys.argv[1] == "listen":
		    print("listening", flush=True)
		    __import__("signal").pause()
	EOF
	in_background alice /usr/bin/python3 sockets.py listen a.sock docker.sock @outside
	wait_until grep -q listening "$log"
	network_settings '"allowUnixSockets": ["/project/a.sock"]'
	run -0 confined -- bash -c '
		coproc /usr/bin/python3 sockets.py listen own.sock @own
		read -r <&"${COPROC[0]}"
		/usr/bin/python3 sockets.py connect a.sock own.sock @own docker.sock @outside
		kill $!'
	[[ $output == "connected connected connected EACCES EACCES"* ]]
}
