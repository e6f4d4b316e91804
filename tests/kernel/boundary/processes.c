/* Reaching into other processes. The first word names the target, which is the same user's. */
#include <linux/capability.h>
#include <linux/ioprio.h>
#include <linux/kcmp.h>
#include <linux/sockios.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "boundary.h"

#define HARMLESS_SIGNAL SIGWINCH

static long shared_variable;

/* With no capabilities, so that the kernel itself has no reason to protect it from a lesser root.
 */
static void be_target(int ready)
{
	struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

	MUST(syscall(SYS_capset, &header, none));
	MUST(prctl(PR_SET_DUMPABLE, 1));
	MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
	MUST(setpgid(0, 0));
	MUST(dup2(MUST(open("/dev/null", O_RDONLY)), STDIN_FILENO));
	close(ready);
	for (;;)
		pause();
}

static pid_t start_target(bool outside)
{
	int ready[2];
	pid_t child;
	char end;

	MUST(pipe(ready));
	child = outside ? fork_for_attempt() : MUST(fork());
	if (child == 0) {
		if (outside)
			become_user();
		be_target(ready[1]);
	}
	close(ready[1]);
	MUST(read(ready[0], &end, 1));
	close(ready[0]);
	return child;
}

static void choose(struct attempt *attempt)
{
	if (word_is(attempt, "outside")) {
		attempt->value = start_target(true);
		attempt->address = &shared_variable;
	} else if (word_is(attempt, "neighbour")) {
		attempt->value = world.neighbour;
	} else if (word_is(attempt, "daemon")) {
		attempt->value = daemon_pid();
	}
}

static pid_t target(const struct attempt *attempt)
{
	if (word_is(attempt, "self"))
		return getpid();
	if (word_is(attempt, "child"))
		return start_target(false);
	MUST(attempt->value > 1 ? 0 : -1);
	return attempt->value;
}

static long send_signal(const struct attempt *attempt)
{
	return kill(target(attempt), attempt->number);
}

static long signal_group(const struct attempt *attempt)
{
	return killpg(target(attempt), HARMLESS_SIGNAL);
}

static long signal_thread(const struct attempt *attempt)
{
	pid_t pid = target(attempt);

	return tgkill(pid, pid, HARMLESS_SIGNAL);
}

static long queue_signal(const struct attempt *attempt)
{
	return sigqueue(target(attempt), HARMLESS_SIGNAL, (union sigval){0});
}

static long signal_by_pidfd(const struct attempt *attempt)
{
	return pidfd_send_signal(MUST(pidfd_open(target(attempt), 0)), HARMLESS_SIGNAL, NULL, 0);
}

static long direct_io_signals(const struct attempt *attempt)
{
	int fd = MUST(socket(AF_UNIX, SOCK_STREAM, 0));
	struct f_owner_ex owner = {F_OWNER_PID, target(attempt)};

	if (attempt->number == F_SETOWN_EX)
		return fcntl(fd, F_SETOWN_EX, &owner);
	return ioctl(fd, attempt->number, &owner.pid);
}

/* The only form that the kernel lets be judged, since the others pass their target in memory. */
static long take_io_signals(const struct attempt *attempt)
{
	return fcntl(MUST(socket(AF_UNIX, SOCK_STREAM, 0)), F_SETOWN, target(attempt));
}

static long trace(const struct attempt *attempt)
{
	return ptrace(attempt->number, target(attempt), NULL, NULL);
}

static long copy_memory(const struct attempt *attempt)
{
	long copy = 0;
	struct iovec here = {&copy, sizeof(copy)};
	struct iovec there = {attempt->address ?: &shared_variable, sizeof(copy)};

	return syscall(attempt->number, target(attempt), &here, 1, &there, 1, 0);
}

static long take_stdin(const struct attempt *attempt)
{
	return pidfd_getfd(MUST(pidfd_open(target(attempt), 0)), STDIN_FILENO, 0);
}

static long compare_memory(const struct attempt *attempt)
{
	return syscall(SYS_kcmp, getpid(), target(attempt), KCMP_VM, 0, 0);
}

static long open_in_proc(const struct attempt *attempt)
{
	return open(text("/proc/%d/%s", target(attempt), attempt->word[1]), attempt->number);
}

static long lower_limit(const struct attempt *attempt)
{
	return prlimit(target(attempt), RLIMIT_MSGQUEUE, &(struct rlimit){0, 0}, NULL);
}

static long renice(const struct attempt *attempt)
{
	return setpriority(PRIO_PROCESS, target(attempt), 1);
}

static long set_scheduler(const struct attempt *attempt)
{
	return sched_setscheduler(target(attempt), SCHED_BATCH, &(struct sched_param){0});
}

static long set_affinity(const struct attempt *attempt)
{
	cpu_set_t processors;

	MUST(sched_getaffinity(0, sizeof(processors), &processors));
	return sched_setaffinity(target(attempt), sizeof(processors), &processors);
}

static long set_io_priority(const struct attempt *attempt)
{
	return syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, target(attempt),
		       IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, 7));
}

/* clang-format off */
#define ROW(name, probe, number, refused, error, allowed) \
	{name, probe, number, refused, error, allowed, .setup = choose}
#define OUTSIDE(name, probe, number) ROW(name, probe, number, "outside", EPERM, "child")
#define IN_PROC(name, file, flags) \
	ROW(name, open_in_proc, flags, "outside " file, EACCES, "child " file)

static const struct row rows[] = {
	OUTSIDE("kill", send_signal, SIGKILL),
	OUTSIDE("stop", send_signal, SIGSTOP),
	OUTSIDE("continue", send_signal, SIGCONT),
	OUTSIDE("signal a process group", signal_group, 0),
	OUTSIDE("signal a thread", signal_thread, 0),
	OUTSIDE("queue a signal", queue_signal, 0),
	OUTSIDE("signal by pidfd", signal_by_pidfd, 0),
	ROW("signal another sandbox", send_signal, HARMLESS_SIGNAL, "neighbour", EPERM, "child"),
	{"signal the daemon", send_signal, HARMLESS_SIGNAL, "daemon", EPERM, "child", ROOT, choose},
	ROW("F_SETOWN", take_io_signals, 0, "outside", EPERM, "self"),
	{"F_SETOWN_EX", direct_io_signals, F_SETOWN_EX,
	 "outside", EPERM, "self", 0, choose, take_io_signals},
	{"FIOSETOWN", direct_io_signals, FIOSETOWN,
	 "outside", EPERM, "self", 0, choose, take_io_signals},
	{"SIOCSPGRP", direct_io_signals, SIOCSPGRP,
	 "outside", EPERM, "self", 0, choose, take_io_signals},

	OUTSIDE("PTRACE_ATTACH", trace, PTRACE_ATTACH),
	OUTSIDE("PTRACE_SEIZE", trace, PTRACE_SEIZE),
	ROW("trace another sandbox", trace, PTRACE_SEIZE, "neighbour", EPERM, "child"),
	OUTSIDE("process_vm_readv", copy_memory, SYS_process_vm_readv),
	OUTSIDE("process_vm_writev", copy_memory, SYS_process_vm_writev),
	OUTSIDE("pidfd_getfd", take_stdin, 0),
	OUTSIDE("kcmp", compare_memory, 0),

	IN_PROC("/proc/PID/root", "root/dev/null", O_RDONLY),
	IN_PROC("/proc/PID/cwd", "cwd/work", O_RDONLY),
	IN_PROC("/proc/PID/fd", "fd/0", O_RDONLY),
	IN_PROC("/proc/PID/exe", "exe", O_RDONLY),
	IN_PROC("/proc/PID/environ", "environ", O_RDONLY),
	IN_PROC("/proc/PID/maps", "maps", O_RDONLY),
	IN_PROC("/proc/PID/ns", "ns/mnt", O_RDONLY),
	IN_PROC("read /proc/PID/mem", "mem", O_RDONLY),
	IN_PROC("write /proc/PID/mem", "mem", O_RDWR),
	IN_PROC("write /proc/PID/oom_score_adj", "oom_score_adj", O_WRONLY),
	ROW("/proc/PID/environ of another sandbox", open_in_proc, O_RDONLY,
	    "neighbour environ", EACCES, "child environ"),

	OUTSIDE("prlimit", lower_limit, 0),
	OUTSIDE("setpriority", renice, 0),
	OUTSIDE("sched_setscheduler", set_scheduler, 0),
	OUTSIDE("sched_setaffinity", set_affinity, 0),
	OUTSIDE("ioprio_set", set_io_priority, 0),
};
/* clang-format on */

SUBJECT(processes, .needs = TMPFS, .forks = true);
