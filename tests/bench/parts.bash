# The parts of the benchmark beyond single system calls.
# shellcheck disable=SC2154  # wrapper_of sets $wrapper.

COMPILER_HEADERS=$(gcc -print-file-name=include) TREE_HEADERS=../../source/part1
C_BUILD="gcc -pipe -O1 -D_GNU_SOURCE -I. -nostdinc -isystem $COMPILER_HEADERS -isystem $TREE_HEADERS \
	-isystem $TREE_HEADERS/$(gcc -print-multiarch) -c base/{error,memory,text,file}.c"

prepare_parts() {
	if wanted programs; then
		as_user alice tar -C source -xf /scratch/headers-git.tar
		as_user alice mkdir build/sources
		as_user alice tar -C build/sources -x < <(tar -C "$REPOSITORY/userspace" -c base)
		rehearse bash -ec "git -C source status; rg --version; tar --version; cd build/sources; $C_BUILD"
	fi
	if wanted network || wanted outside; then
		# shellcheck disable=SC2119  # No options.
		start_mock_network
		truncate -s 64M "$MOCK/files/bulk"
	fi
}

# shellcheck disable=SC2016  # Expanded in the sandbox.
measure_programs() {
	under "$1" bash -ec '
		export HOME=$TMPDIR
		stopwatch git-status 5 git -C source status --short
		stopwatch rg 3 rg --threads 1 --count define source
		mkdir build/unpacked
		stopwatch tar-x 1 tar -C build/unpacked -xf /scratch/headers.tar
		cd build/sources
		stopwatch C-build 3 '"$C_BUILD" |
		record programs "$1"
	rm -rf build/unpacked
	sleep 5
}

measure_start() {
	wrapper_of "$1"
	[[ $1 != paddock ]] || wrapper=(paddock run --settings "$POLICIES/start.json" --)
	[[ $1 == paddock ]] || rehearse "${wrapper[@]}" true
	as_user alice stopwatch large-tree 5 "${wrapper[@]}" true | record start "$1"
	# sandbox-runtime searches the tree for its globs, so also try it on an empty one.
	mount -t tmpfs -o uid="$(id -u alice)" tmpfs "$PROJECT"
	(cd "$PROJECT" && as_user alice stopwatch empty-tree 5 "${wrapper[@]}" true) | record start "$1"
	umount --lazy "$PROJECT"
}

# In a new folder, the policy is one that the daemon has never compiled.
measure_first_start() (
	as_user alice mkdir "$PROJECT/new"
	cd "$PROJECT/new" || exit
	as_user alice stopwatch new-policy 1 paddock run --settings "$POLICIES/start.json" -- true |
		record start paddock
)

# From a managed edit to the first refusal under it.
# shellcheck disable=SC2016  # Expanded in the sandbox.
measure_managed_edit() {
	local edited refused
	mkdir -p /etc/claude-code
	as_user alice touch watched
	{
		read -r
		sleep 1
		edited=${EPOCHREALTIME/./}
		echo "{\"permissions\": {\"deny\": [\"Read(/$PROJECT/watched)\"]}}" \
			>/etc/claude-code/managed-settings.json
		read -r refused
	} < <(under paddock bash -c 'echo; while true <watched; do sleep 0.01; done
		echo "${EPOCHREALTIME/./}"' 2>/dev/null)
	rm /etc/claude-code/managed-settings.json
	echo "managed-edit $(((refused - edited) * 1000))" | record start paddock
}

measure_parts() { # SANDBOX
	if wanted programs && [[ $1 =~ ^(bare|Landlock|AppArmor|paddock)$ ]]; then
		measure_programs "$1"
	fi
	if wanted start; then
		measure_start "$1"
		[[ $1 != paddock ]] || { measure_first_start && measure_managed_edit; }
	fi
	if wanted network && [[ $1 =~ ^(bare|paddock)$ ]]; then
		under "$1" network api.example.test | record network "$1"
	fi
}

# Usage: measure_outside COLUMN [WRAPPER]...
measure_outside() {
	wanted outside || return 0
	{
		"${@:2}" syscalls "${WARM_OPENS[@]}"
		for _ in {1..5}; do
			time_changes "${@:2}"
		done
		"${@:2}" network api.example.test | grep connect
	} | record outside "$1"
}

measure_bindings() {
	wanted outside || return 0
	mkdir /sys/fs/cgroup/bound
	paddock attach --cgroup /bound --settings "$POLICIES/10.json" --folder "$PROJECT" \
		--home /home/alice >/dev/null
	sleep 5
	measure_outside paddock:with-bindings
	(
		echo "$BASHPID" >/sys/fs/cgroup/bound/cgroup.procs
		syscalls "${WARM_OPENS[@]}"
	) | record scale paddock:bound
	paddock detach --cgroup /bound
}

daemon_kilobytes() {
	local daemon pid
	daemon=$(<"$DAEMON_PID_FILE")
	for pid in "$daemon" $(pgrep -P "$daemon" || true); do
		cat "/proc/$pid/smaps_rollup"
	done | awk '/^Pss:/ { sum += $2 } END { print sum }'
}

# All that is not free or page cache, so kernel maps, cgroups and sockets count too.
used_kilobytes() {
	awk '/^MemTotal/ { used = $2 } /^(MemFree|Cached):/ { used -= $2 } /^Shmem:/ { used += $2 }
		END { print used }' /proc/meminfo
}

# With 1,000 other sandboxes running. Their own processes are part of the memory figure.
measure_crowd() {
	wanted memory || return 0
	local idle before
	sleep 35 # The resolver ends after 30 s without a query.
	idle=$(daemon_kilobytes) before=$(used_kilobytes)
	mkfifo -m 666 /scratch/{up,down}
	as_user alice crowd 1000 1 "/home/alice/.ssh/id_ed25519" "$POLICIES/10.json" \
		'echo >/scratch/up; cat /scratch/down' >/dev/null &
	read -r </scratch/up
	sleep 2
	record memory paddock <<-END
		daemon-and-helpers-idle $idle
		daemon-for-each-sandbox $((($(daemon_kilobytes) - idle) / 1000))
		host-for-each-sandbox-and-its-process $((($(used_kilobytes) - before) / 1000))
	END
	under paddock syscalls "${WARM_OPENS[@]}" | record scale paddock:among-1000
	echo >/scratch/down
	wait $!
}
