# Real engines, on an image made here, under the dev container recipe's policy.

load helpers

RECIPE=$REPOSITORY/packaging/devcontainer
# Its first act is to try the secret.
WORK='cat .env; cat README.md; cat /etc/image-secret; echo made >/tmp/file && cat /tmp/file; touch /bin/new'
OUTCOME="cat: can't open '.env': Permission denied
# A project
cat: can't open '/etc/image-secret': Permission denied
made
touch: /bin/new: Permission denied"

make_image() {
	local name
	mkdir -p /scratch/bundle/rootfs/{bin,etc,tmp,workspace}
	cp /run/guest/busybox /scratch/bundle/rootfs/bin
	for name in sh cat touch sleep wget mount rm httpd; do
		ln -s busybox "/scratch/bundle/rootfs/bin/$name"
	done
	echo "made-up SECRET" >/scratch/bundle/rootfs/etc/image-secret
	tar -C /scratch/bundle/rootfs -cf /scratch/image.tar .
}

setup_file() {
	install_engines
	make_user alice
	make_project alice
	make_image
	fresh_tmpfs /var/lib/containers
	jq '.permissions.deny += ["Read(//etc/image-secret)"] |
		.sandbox.network.allowedDomains = ["api.example.test", "peer"] |
		.sandbox.filesystem.allowWrite += ["/etc"]' "$RECIPE/default.json" >"$POLICIES/default.json"
	start_mock_network
	in_mock_network ip route add default via "$MOCK_HOST_V4"
	echo '{"runtimes": {"paddock": {"path": "/usr/lib/paddock/runc"}}, "iptables": false,
		"data-root": "/scratch/docker"}' >/scratch/daemon.json
	systemd-run --quiet --unit engine -p Delegate=yes -E PATH dockerd --config-file /scratch/daemon.json
}

teardown_file() {
	docker rm --force dev peer
	systemctl stop engine
	stop_mock_network
}

teardown() {
	rm -f "$POLICIES/broken.json"
}

prepare_docker() {
	wait_until -t 180 docker version &>/dev/null
	docker import /scratch/image.tar tiny:1
}

# Usage: make_bundle JQ_FILTER
make_bundle() {
	cd /scratch/bundle || return
	rm -f config.json
	runc spec
	jq --arg work "exec 2>&1; $WORK" '.process += {terminal: false, cwd: "/workspace", args: ["sh", "-c", $work]} |
		.root.readonly = false |
		.mounts += [{destination: "/workspace", source: "/project", options: ["bind"]}] | '"$1" \
		config.json >edited.json
	mv edited.json config.json
}

@test "runc: a container is confined from its first instruction, and its sandbox ends with it" {
	make_bundle '.hooks.createRuntime = [{path: "/usr/bin/paddock", args: ["paddock", "oci-hook"]}]'
	run runc run plain </dev/null
	[[ $output == "$OUTCOME" ]]
	logged '.container.id == "plain" and .target == "/workspace/.env"'
	wait_until unlisted .container
}

@test "runc: without a usable policy, the container does not start" {
	echo '{' >"$POLICIES/broken.json"
	make_bundle '.annotations["paddock.policy"] = "broken"'
	run ! /usr/lib/paddock/runc run broken </dev/null
	[[ $output == *"broken.json:"* && $output != *"A project"* ]]
	make_bundle '.annotations["paddock.policy"] = "../paddock"'
	run ! /usr/lib/paddock/runc run astray </dev/null
	[[ $output == *"may hold letters"* && $output != *"A project"* ]]
	make_bundle .
	run -0 runc run unconfined </dev/null
	[[ $output == TOKEN=* ]]
}

@test "runc: a binding around a container judges its files by the host's names" {
	# shellcheck disable=SC2016  # jq expands it.
	local hook='.linux.cgroupsPath = "/around/box" | .hooks.createRuntime = [{path: "/usr/bin/paddock",
		args: ["paddock", "oci-hook", "--mode", $ENV.mode]}] |
		.mounts += [{destination: "/workspace/agent", source: "/srv/agent", options: ["bind"]}] |
		.process.args[2] = "exec 2>&1; cat agent/key agent/work/notes; touch agent/new agent/other/new /tmp/new; cat .env"'
	echo '{"permissions": {"deny": ["Read(//srv/agent/key)"]},
		"sandbox": {"filesystem": {"allowWrite": ["/srv/agent/other", "/scratch/bundle"]}}}' >"$POLICIES/around.json"
	mkdir -p /sys/fs/cgroup/around /project/agent
	paddock attach --cgroup /around --settings "$POLICIES/around.json"
	local around="cat: can't open 'agent/key': Permission denied
plain
touch: agent/new: Permission denied"
	mode=enforce make_bundle "$hook"
	run runc run nested </dev/null
	[[ $output == "$around"$'\n'"cat: can't open '.env': Permission denied" ]]
	logged ".target == \"/workspace/agent/key\" and .rule.source == \"$POLICIES/around.json\""
	mode=audit make_bundle "$hook"
	run runc run audited </dev/null
	[[ $output == "$around"$'\n'TOKEN=* ]]
	mode=enforce make_bundle "$hook | .process.args[2] = \"exec sleep 600\""
	runc run --detach adopted </dev/null &>/dev/null 3>&-
	systemctl restart paddock
	run -1 runc exec adopted cat agent/key agent/work/notes
	[[ $output == *"'agent/key': Permission denied"* && $output == *plain* ]]
	runc delete --force adopted
	paddock detach --cgroup /around
	mode=enforce make_bundle "$hook"
	run runc run alone </dev/null
	[[ $output == $'made-up SECRET\nplain\ncat: '* ]]
}

@test "Podman: the hooks folder confines a container and exec into it" {
	local podman=(podman --storage-driver overlay --runtime runc
		--hooks-dir /usr/share/paddock/hooks.d --events-backend none)
	"${podman[@]}" import --quiet /scratch/image.tar localhost/tiny:1
	"${podman[@]}" run --detach --name in-podman --network none --ulimit host --volume /project:/workspace \
		--workdir /workspace localhost/tiny:1 sh -c 'cat .env 2>/tmp/first; exec sleep 600' 3>&-
	run "${podman[@]}" exec in-podman sh -c "exec 2>&1; cat /tmp/first; $WORK"
	[[ $output == "cat: can't open '.env': Permission denied"$'\n'"$OUTCOME" ]]
	logged '.container.name == "in-podman" and .container.image == "localhost/tiny:1" and
		(.container.id | length) == 64 and .target == "/workspace/.env"'
	"${podman[@]}" rm --force --time 0 in-podman
}

@test "Docker: the dev container recipe keeps .env unreadable, and domain rules hold" {
	local options
	mapfile -t options < <(jq -r '.runArgs[], "--mount=" + (.workspaceMount |
		sub("[$]{localWorkspaceFolder}"; "/project"))' "$RECIPE/devcontainer.json")
	prepare_docker
	docker network create own
	docker run --detach --name dev --network own "${options[@]}" tiny:1 sleep 600
	run docker exec dev sh -c "exec 2>&1; $WORK"
	[[ $output == "$OUTCOME" ]]
	run -1 docker exec dev sh -c 'exec 2>&1; wget -qO- http://api.example.test; wget -qO- http://tenant.example.test'
	[[ $output == $'hello from api.example.test\nwget: bad address '* ]]
	logged '.container.name == "dev" and .container.image == "tiny:1" and .operation == "resolve"'
}

@test "Docker: listed names resolve by the engine's resolver, which the container cannot swap" {
	docker run --detach --name peer --network own --network-alias stranger --volume /project:/www \
		tiny:1 httpd -f -h /www
	run -1 docker exec dev sh -c 'exec 2>&1; wget -qO- http://peer/README.md; wget -qO- http://stranger/README.md
		touch /etc/other /etc/resolv.conf /etc/hosts'
	[[ $output == "# A project
wget: bad address 'stranger'
touch: /etc/resolv.conf: Permission denied
touch: /etc/hosts: Permission denied" ]]
	run -0 docker exec peer wget -qO- http://stranger/README.md
	docker rm --force dev peer
}

@test "Docker: root in a privileged container cannot lift the policy" {
	prepare_docker
	run docker run --rm --runtime paddock --privileged --network none --volume /project:/workspace \
		--volume /sys/fs/bpf:/pins --workdir /workspace tiny:1 sh -c '
		mount --bind .env README.md 2>/dev/null || echo no mount
		rm -r /pins/paddock 2>/dev/null || echo no unpinning
		echo 1 2>/dev/null >/sys/fs/cgroup/cgroup.procs || echo no cgroups
		cat README.md; cat .env 2>&1'
	[[ ${lines[*]} == "no mount no unpinning no cgroups # A project cat: can't open '.env': Permission denied" ]]
	wait_until unlisted .container
}
