# Cgroups that something else made.

load helpers

setup_file() {
	make_user alice
	start_mock_network
	echo '{"permissions": {"deny": ["Read(//srv/agent/key)"]},
		"sandbox": {"network": {"allowedDomains": ["*.example.test"]}}}' >"$POLICIES/outer.json"
	echo '{"permissions": {"deny": ["Read(//srv/agent/inner-only)"]},
		"sandbox": {"filesystem": {"allowRead": ["/srv/agent/key"], "allowWrite": ["/srv/agent/other"]},
		"network": {"allowedDomains": ["api.example.test", "a.b.internal.test"]}}}' >"$POLICIES/inner.json"
}

teardown_file() {
	stop_mock_network
}

@test "attach covers a running process and descendants of any depth, until detach" {
	local deep
	deep=/one$(printf '/d%.0s' {1..40})
	mkdir -p /sys/fs/cgroup/one/early
	mkfifo /run/go
	in_cgroup /one/early 'read -r line </run/go; read -r line </srv/agent/key' 2>/run/said 3>&- &
	wait_until grep -q . /sys/fs/cgroup/one/early/cgroup.procs
	run -0 paddock attach --cgroup /sys/fs/cgroup/one --settings "$POLICIES/outer.json"
	echo >/run/go
	wait_until grep -q 'Permission denied' /run/said
	cannot_read "$deep" /srv/agent/key
	reads "$deep" /srv/agent/work/notes
	reads /other /srv/agent/key
	logged ".sandbox == \"$output\" and .rule.source == \"$POLICIES/outer.json\""
	paddock detach "$output"
	reads "$deep" /srv/agent/key
}

@test "attach by process ends with its cgroup" {
	local pid
	mkdir /sys/fs/cgroup/two
	sleep 600 3>&- &
	pid=$!
	echo "$pid" >/sys/fs/cgroup/two/cgroup.procs
	paddock attach --pid "$pid" --settings "$POLICIES/outer.json"
	cannot_read /two /srv/agent/key
	kill "$pid"
	wait_until rmdir /sys/fs/cgroup/two
	wait_until unlisted '.cgroup == "/two"'
}

@test "attach refuses what it must not do, and leaves nothing" {
	local good=(--settings "$POLICIES/outer.json")
	mkdir /sys/fs/cgroup/three
	run -1 as_user alice paddock attach --cgroup /three "${good[@]}"
	[[ $output == *"only root"* ]]
	run -1 paddock attach --cgroup /system.slice "${good[@]}"
	[[ $output == *"would confine systemd or paddock's daemon"* ]]
	run -1 paddock attach --cgroup /absent "${good[@]}"
	[[ $output == *"no cgroup /absent"* ]]
	run -1 paddock attach --cgroup /three --settings /absent.json
	[[ $output == *"cannot read /absent.json"* ]]
	echo '{"sandbox": {"filesystem": {"denyread": []}}}' >/run/bad.json
	run -1 paddock attach --cgroup /three --settings /run/bad.json
	[[ $output == *"/run/bad.json:1: "* ]]
	unlisted '.cgroup == "/three"'
	reads /three /srv/agent/key
}

@test "root in a bound service has no power over the host" {
	run -0 in_unit agent-root sh -c '
		mount --bind /srv/agent/key /srv/agent/work/notes 2>/dev/null || echo no mount
		echo $$ 2>/dev/null >/sys/fs/cgroup/cgroup.procs || echo no leaving
		rm -r /sys/fs/bpf/paddock 2>/dev/null || echo no unpinning
		systemd-run --quiet true 2>/dev/null || echo no systemd
		paddock status 2>/dev/null || echo no daemon
		kill -CONT 1 2>/dev/null || echo no signal
		touch /srv/agent/work/own && chown 7 /srv/agent/work/own && echo own files'
	[[ ${lines[*]} == "no mount no leaving no unpinning no systemd no daemon no signal own files" ]]
	logged '.operation == "capability" and .target == "capability 21"'
}

@test "a bound service gets io_uring only if it cannot have CAP_SYS_ADMIN" {
	local try=(sh -c 'echo io_uring - | /usr/local/bin/try-access')
	[[ $(in_unit agent-ring "${try[@]}") == "EPERM io_uring -" ]]
	[[ $(in_unit agent-ring-2 -p CapabilityBoundingSet=~CAP_SYS_ADMIN "${try[@]}") == "allowed io_uring -" ]]
	[[ $(in_unit agentless "${try[@]}") == "allowed io_uring -" ]]
}

@test "systemd can still set a bound service up" {
	run -1 in_unit agent-hardened -p PrivateDevices=yes -p PrivateTmp=yes -p ProtectSystem=strict \
		-p User=alice sh -c 'cat /srv/agent/work/notes 2>/dev/null && cat /srv/agent/key'
	[[ ${lines[0]} == plain ]]
	refused
	run -0 in_unit agentless cat /srv/agent/key
}

@test "where bindings nest, all must allow" {
	configure ".bindings += [{cgroup: \"/nest/*\", settings: \"$POLICIES/outer.json\"},
		{cgroup: \"/nest/*/in-*-er\", settings: \"$POLICIES/inner.json\"}]"
	paddock apply
	local inner=/nest/a/in-1-er/below
	cannot_read $inner /srv/agent/key
	cannot_read $inner /srv/agent/inner-only
	reads $inner /srv/agent/work/notes
	reads /nest/a/in-er /srv/agent/inner-only
	cannot_read /nest/a/in-er /srv/agent/key
	reads /nest /srv/agent/key
	run in_cgroup $inner ': >/srv/agent/other/new'
	refused
	run -0 in_cgroup $inner 'curl -sS -m 20 http://api.example.test'
	run -6 in_cgroup $inner 'curl -sS -m 20 http://a.b.internal.test'
	run -6 in_cgroup $inner 'curl -sS -m 20 http://tenant.example.test'
	run -0 in_cgroup /nest/b 'curl -sS -m 20 http://tenant.example.test'
	run -0 curl -sS -m 20 http://a.b.internal.test
	logged ".target == \"/srv/agent/inner-only\" and .rule.source == \"$POLICIES/inner.json\""

	unbind '/nest/*'
	paddock apply
	reads $inner /srv/agent/key
	in_cgroup $inner ': >/srv/agent/other/new'
	unbind '/nest/*/in-*-er'
	paddock apply
	reads $inner /srv/agent/inner-only
}

@test "a binding refuses everything until its policy arrives, and follows a swapped link" {
	mkdir -p /run/map/{1,2,3}
	ln -s ..data/policy.json /run/map/policy.json
	cp "$POLICIES/outer.json" /run/map/1/policy.json
	cp "$POLICIES/inner.json" /run/map/2/policy.json
	echo '{' >/run/map/3/policy.json
	configure '.bindings += [{cgroup: "/late", settings: "/run/map/policy.json"}]'
	run -1 paddock apply
	cannot_read /late /srv/agent/work/notes

	ln -sfn 1 /run/map/..data
	wait_until reads /late /srv/agent/work/notes
	cannot_read /late /srv/agent/key
	ln -s 2 /run/map/next && mv -T /run/map/next /run/map/..data
	wait_until cannot_read /late /srv/agent/inner-only
	ln -s 3 /run/map/next && mv -T /run/map/next /run/map/..data
	wait_until listed '.cgroup == "/late" and .error'
	cannot_read /late /srv/agent/inner-only
	reads /late /srv/agent/key
	unbind /late
	wait_until reads /late /srv/agent/inner-only
}

@test "audit mode records, and gives no way out through the daemon" {
	mkdir /sys/fs/cgroup/audited
	paddock attach --cgroup /audited --mode audit --settings "$POLICIES/outer.json"
	reads /audited /srv/agent/key
	logged '.mode == "audit" and .target == "/srv/agent/key"'
	run -1 in_cgroup /audited 'paddock detach --cgroup /audited'
	[[ $output == *"sandboxes cannot use the daemon"* ]]
	paddock detach --cgroup /audited
}

# The tap device stands in for the guest's network card, so that no second system has to boot.
@test "a QEMU unit's disks and user-mode network are confined" {
	local machine
	modprobe tun
	ip tuntap add vm0 mode tap user root
	truncate -s 1M /srv/agent/other/{own,foreign}.img
	echo '{"sandbox": {"filesystem": {"allowWrite": ["/srv/agent/other/own.img", "/dev/net/tun"]},
		"network": {"allowedDomains": ["api.example.test"]}}}' >"$POLICIES/vm.json"
	cat >/run/systemd/system/vm.service <<-'EOF'
		[Service]
		EnvironmentFile=/run/vm.env
		ExecStart=qemu-system-x86_64 -machine none -nodefaults -display none \
			-blockdev driver=file,node-name=disk,filename=/srv/agent/other/${DISK}.img \
			-netdev user,id=user -netdev tap,id=card,ifname=vm0,script=no,downscript=no \
			-netdev hubport,id=a,hubid=0,netdev=user -netdev hubport,id=b,hubid=0,netdev=card
	EOF
	paddock attach --unit vm --settings "$POLICIES/vm.json"

	echo DISK=foreign >/run/vm.env
	run ! timeout 30 systemctl start --wait vm
	logged '.operation == "write" and .target == "/srv/agent/other/foreign.img"'

	echo DISK=own >/run/vm.env
	ip link set vm0 up
	systemctl start vm
	wait_until grep -qx 1 /sys/class/net/vm0/carrier
	: >/run/vm-network
	unshare --net=/run/vm-network true
	machine=(nsenter --net=/run/vm-network)
	ip link set vm0 netns /run/vm-network
	printf '%s\n' "address add 10.0.2.15/24 dev vm0" "link set vm0 up" "route add default via 10.0.2.2" |
		"${machine[@]}" ip -batch -
	wait_until "${machine[@]}" busybox nslookup -type=a api.example.test 10.0.2.3
	run -0 "${machine[@]}" curl -sS -m 20 --resolve "api.example.test:80:$MOCK_SHARED_V4" http://api.example.test
	[[ $output == "hello from api.example.test" ]]
	run ! "${machine[@]}" curl -sS -m 3 "http://$MOCK_UNLISTED_V4"
	wait_until logged ".operation == \"connect\" and .target == \"$MOCK_UNLISTED_V4:80\""
	systemctl stop vm
	paddock detach --unit vm
}
