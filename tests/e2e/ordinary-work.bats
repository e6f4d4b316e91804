# Everyday work that a tight boundary could break, done by real programs under a closed policy.
# shellcheck disable=SC2016  # The scripts are expanded in the sandbox.

load helpers

setup_file() {
	make_user alice
	make_project alice
	mkdir -p /scratch/ordinary/spare
	chown -R alice: /scratch/ordinary
	cat >/scratch/ordinary/settings.json <<-'END'
		{
		  "sandbox": {"filesystem": {
		    "denyRead": ["/"],
		    "allowRead": ["/project"],
		    "allowWrite": ["/project", "/scratch/ordinary/spare", "~/other-project"],
		    "denyWrite": ["/project/deploy/prod.yml"]
		  }},
		  "permissions": {"deny": ["Read(./.env)", "Read(**/*.pem)"]}
		}
	END
	share_daemon
}

teardown_file() {
	rm -rf /scratch/ordinary
}

setup() {
	cd /project || return
	events=/scratch/ordinary/events-$BATS_TEST_NUMBER
}

# Runs a script in a sandbox, as $user or else as alice. It stops at the first command that fails.
confined() {
	as_user "${user:-alice}" paddock run --settings /scratch/ordinary/settings.json \
		--events "$events" -- bash -euo pipefail -c "$1"
}

# Runs a script as confined() does, and compares what it prints.
prints() { # EXPECTED SCRIPT
	local printed
	printed=$(confined "$2")
	[[ $printed == "$1" ]] || { echo "printed: $printed" && false; }
}

nothing_was_refused() {
	[[ ! -s $events ]] || { cat "$events" && false; }
}

@test "mv renames files and folders in the project without copying them" {
	as_user alice mkdir -p tree/inner
	as_user alice touch tree/inner/file
	before=$(stat -c %i tree/inner/file)
	confined 'mv tree/inner/file tree/renamed; mv tree/inner outer; mv tree outer/'
	[[ $(stat -c %i outer/tree/renamed) == "$before" ]]
	nothing_was_refused
}

@test "mv carries a folder to another allowed tree and back" {
	prints content 'mkdir -p moving/inner; echo content >moving/inner/file
		mv moving /scratch/ordinary/spare/; mv /scratch/ordinary/spare/moving ~/other-project/
		mv ~/other-project/moving back; cat back/inner/file'
	[[ ! -e moving && ! -e /scratch/ordinary/spare/moving ]]
	nothing_was_refused
}

@test "mv copies a folder whose rules would change, file by file" {
	prints content 'mkdir staged; echo content >staged/test.yml; mv staged deploy; cat deploy/test.yml'
	[[ ! -e staged ]]
}

@test "editors save by rename" {
	prints $'second\nthird' 'echo first >saved; sed -i s/first/second/ saved; cat saved
		draft=$(mktemp); echo third >"$draft"; mv "$draft" saved; cat saved'
	nothing_was_refused
}

@test "hard and symbolic links work within the project" {
	prints $'2\nmore' 'mkdir linked; : >linked/one; ln linked/one linked/two; ln -s two linked/three
		echo more >>linked/three; stat -c %h linked/one; cat linked/one'
	nothing_was_refused
}

@test "cp -a and tar keep modes, times, links and ACLs" {
	prints $'640 1000000000\n640 1000000000\nuser:1:r--' 'mkdir kept unpacked; : >kept/file
		chmod 640 kept/file; setfacl -m u:1:r kept/file; touch -d @1000000000 kept/file
		ln -s file kept/link; cp -a kept copied; tar c copied | tar xp -C unpacked
		stat -Lc "%a %Y" copied/link unpacked/copied/link; getfacl -n copied/file | grep user:1'
	nothing_was_refused
}

@test "git commits, switches branches, packs and clones" {
	prints Change 'git switch -qc topic; echo more >>README.md; git commit -qam Change
		git switch -q main; git merge -q topic; git gc -q
		git clone -q . "$TMPDIR/clone"; git -C "$TMPDIR/clone" log -1 --format=%s'
}

@test "/dev/stdin, /dev/stdout and /dev/fd reopen pipes and here-documents" {
	prints $'one\ntwo\nthree' '{ echo one | cat /dev/stdin >/dev/stdout
		cat /dev/fd/3 3<<<two; echo three | tee /dev/stderr 2>&1 >/dev/null; } | cat'
	nothing_was_refused
}

@test "a process reopens files that it was given on 0 and 1, though no rule allows them" {
	as_user alice sh -c 'echo given >/scratch/ordinary/input; : >/scratch/ordinary/output'
	confined 'cat /dev/stdin >/dev/stdout' </scratch/ordinary/input >/scratch/ordinary/output
	[[ $(</scratch/ordinary/output) == given ]]
	nothing_was_refused
}

@test "process substitution and named pipes" {
	prints $'one\ntwo\nthree' 'cat <(echo one); (echo two > >(cat); wait $!) | cat
		mkfifo pipe; echo three >pipe & cat pipe; rm pipe'
	nothing_was_refused
}

@test "the usual devices" {
	prints 8 'for device in zero full random urandom; do head -c 2 "/dev/$device"; done 2>/dev/null | wc -c'
	nothing_was_refused
}

@test "a program gets a pseudo-terminal of its own, by every name" {
	prints $'by name\nas tty\nas stdout' 'script -qec "echo by name >\$(tty); echo as tty >/dev/tty
		stty rows 30; echo as stdout >/dev/stdout" /dev/null </dev/null | tr -d "\r"'
	nothing_was_refused
}

@test "processes share memory and semaphores" {
	prints '[1, 2]' '/usr/bin/python3 -I -c "
import multiprocessing
with multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1, -2]))"
		mkdir /dev/shm/own; echo a >/dev/shm/own/a; mv /dev/shm/own/{a,b}; rm -r /dev/shm/own'
}

@test "a shell signals, renices and limits its own jobs" {
	prints 143 'sleep 60 & renice -n 1 -p $! >/dev/null; prlimit --pid $! --nofile=64
		kill -STOP $!; kill -CONT $!; kill $!; wait $! || echo $?'
	nothing_was_refused
}

@test "strace follows children and attaches to a running process" {
	prints $'1\nattached' 'strace -fo trace -e trace=openat sh -c "cat README.md; :" >/dev/null
		grep -c README.md trace
		mkfifo gate; cat gate & strace -qo /dev/null -p $! & traced=$!
		until grep -qs "TracerPid:.$traced" /proc/[0-9]*/status; do sleep 0.1; done
		echo attached >gate; wait "$traced"'
}

@test "gdb runs a program, stops it and changes its memory" {
	prints 'exited with code 07' 'echo "int status; int main(void) { return status; }" >debugged.c
		cc -g -static -o debugged debugged.c
		gdb -nx -batch -ex "break main" -ex run -ex "set var status = 7" -ex continue ./debugged |
			grep -o "exited with code [0-9]*"'
}

nested_bubblewrap() {
	prints $'# A project\ntemporary\nPermission denied' 'bwrap --unshare-all --unshare-user \
		--ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
		--proc /proc --dev /dev --tmpfs /tmp --bind /project /work --chdir /work sh -ec "
			head -n 1 README.md; echo temporary >/tmp/a; cat /tmp/a; ls /proc/self/ >/dev/null
			: >from-bubblewrap; rm from-bubblewrap; cat .env 2>&1 | grep -o Permission.denied"'
}

@test "bubblewrap nests, and the policy holds inside it" {
	nested_bubblewrap
}

@test "bubblewrap nests for root too" {
	make_project root
	cd /project
	user=root nested_bubblewrap
}
