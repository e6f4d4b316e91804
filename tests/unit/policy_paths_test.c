/* What rules on paths mean. */
#include "base/paths.h"
#include "unit/policy_fixture.h"

#define WORKTREE(back_link)                                                                           \
	"@/main/.git/HEAD = ref\n@/main/.git/objects/\n@/main/.git/worktrees/app/gitdir = " back_link \
	"\n" APP "/.git = gitdir: @/main/.git/worktrees/app"

/* clang-format off */
static const struct scenario scenarios[] = {
{"defaults", .expect =
	"+r /opt/x\n-w /opt/x\n+w " APP "/a/b\n-w @/home/x\n-w /tmp/x\n-w @/home/app2\n"
	"+w " OWN_TEMP_NAME "/x\n-r " TEMP_FOLDER "/7/x\n-r " RUN_FOLDER "/x\n+w /proc/1/comm"},
{"credential stores", .expect =
	"-r @/home/.ssh/id_rsa\n? ~/.ssh\n+r @/home/.ssh/id_rsa.pub\n+r @/home/.ssh/known_hosts\n"
	"-r @/home/.aws/credentials\n+r @/home/.awsome\n-r /etc/shadow"},
{"only naming a store opens it", .user = FILES("'allowRead': ['~', '~/**/*.json', '~/.kube/config']"),
 .expect = "-r @/home/.aws/a.json\n+r @/home/.kube/config\n-r @/home/.kube/cache"},
{"protected names", .user = FILES("'allowWrite': ['~']"), .expect =
	"+w @/home/notes\n-w @/home/.bashrc\n+r @/home/.bashrc\n-w @/home/.claude/hooks/a\n"
	"-w " APP "/.git/hooks/pre-commit\n? .git/hooks\n-w " APP "/.git/config\n+w " APP "/.git/index\n"
	"-w " APP "/.git/modules/a/b/config\n-w " APP "/.mcp.json\n-w @/home/.mcp.json\n"
	"-w " APP "/.claude/settings.local.json\n+w " APP "/.claude/notes.md\n"
	"-w " APP "/.git\n+m " APP "/.git\n+w " APP "/clone/.git/config\n"
	"-m @/home/.local/state/paddock/trust"},
{"allowGitConfig", .user = FILES("'allowGitConfig': true"),
 .expect = "+w " APP "/.git/config\n-w " APP "/.git/hooks/a"},
{"the home folder gets no grant", .cwd = "@/home", .expect = "-w @/home/x\n! home folder"},
{"nor does a folder above it", .cwd = "/", .expect = "-w /x\n+r /x"},
{"the sandbox grammar", .project = FILES("'denyRead': ['//a', '/b/', './c', 'd/e', '*.key', '~/f/**', '../g']"),
 .expect = "-r /a\n-r /b/x\n+r /bb\n-r " APP "/c\n-r " APP "/d/e/x\n-r " APP "/.key\n"
	"+r " APP "/sub/x.key\n-r @/home/f\n-r @/home/g"},
{"its wildcards", .flag = FILES("'denyRead': ['/a/**/b', '/c**d', '/e/?', '/f/[x-z]', '/g/[z-a]', '/h/[!a]', '/i\\\\*']"),
 .expect = "-r /a/b\n-r /a/1/2/b/c\n+r /a/xb\n-r /c/1/d\n-r /e/\xc3\xa9\n+r /e/ab\n-r /f/y\n-r /f/[x-z]\n+r /f/a\n"
	"-r /g/[z-a]\n+r /g/z\n-r /h/a\n+r /h/b\n-r /i\\x\n+r /i*"},
{"relative entries in user settings", .user = FILES("'denyRead': ['x']"),
 .expect = "-r @/home/.claude/x\n+r " APP "/x\n! not at the project"},
{"the permission grammar",
 .project = DENY("'Read(.env)', 'Read(./a)', 'Read(/b)', 'Read(//c)', 'Read(d/**)', 'Read(e/f)', 'Read(g/)',"
		 "'Read(\\\\*)', 'Read(x[!0-9])', 'Read(./h (old)/**)'"),
 .expect = "-r " APP "/s/.env\n+r @/home/.env\n-r " APP "/a\n+r " APP "/s/a\n-r " APP "/b\n+r /b\n-r /c\n"
	"-r " APP "/s/d/x\n-r " APP "/e/f\n+r " APP "/s/e/f\n-r " APP "/s/g/x\n-r " APP "/*\n+r " APP "/z\n"
	"-r " APP "/xa\n+r " APP "/x1\n-r " APP "/h (old)/x"},
{"one slash follows the scope", .user = DENY("'Read(/u)'"), .flag = DENY("'Read(/f)'"), .managed = DENY("'Read(/m)'"),
 .expect = "-r @/home/.claude/u\n-r @/flag/f\n-r " APP "/m\n+r /u\n+r /f\n+r /m"},
{"Edit and Write", .user = "{'permissions': {'deny': ['Edit(*.lock)', 'Write(./a)'], 'allow': ['Edit(//out/*.log)', 'Write(//b)'],"
			   "'additionalDirectories': ['../lib', '/x[1]']}}",
 .expect = "-w " APP "/s/x.lock\n+r " APP "/s/x.lock\n-w " APP "/a\n+w /out/a.log\n-w /out/a\n-w /b\n"
	"+w @/home/lib/x\n+w /x[1]/a\n-w /x1/a"},
{"negation", .project = DENY("'Read(.env*)', 'Read(d/**)', 'Read(~/**/.env.b)', 'Read(!.env.a)', 'Read(!.env.b)', 'Read(!.env.c)',"
			     "'Read(!.env.u)', 'Read(!d/keep)', 'Read(*.c)'"), .user = DENY("'Read(.env.u)'"),
 .expect = "-r " APP "/.env\n+r " APP "/s/.env.a\n-r " APP "/.env.b\n-r " APP "/.env.c\n-r " APP "/.env.u\n-r " APP "/d/keep"},
{"the deeper entry wins", .flag = FILES("'denyRead': ['/a', '/a/b/c', '/a/**/*.key', '/same'], 'allowRead': ['/a/b', '/a/b/ok.key', '/same']"),
 .expect = "-r /a/x\n+r /a/b/x\n-r /a/b/c/x\n-r /a/b/x.key\n+r /a/b/ok.key\n+r /same\n= overridden: /same"},
{"a wildcard grant stops at a deny", .flag = FILES("'denyRead': ['/a', '/a/b/private', '/a/**/.env*'],"
	"'allowRead': ['/a/b/**/*.md', '/a/c/*', '/a/**/.env.example'], 'allowWrite': ['/a/**/*.ts']"),
 .expect = "+r /a/b/x.md\n-r /a/b/private/x.md\n+r /a/c/x\n-r /a/c/.env\n+r /a/.env.example\n+w /a/x.ts\n-w /a/b/private/x.ts"},
{"a write deny always wins", .flag = FILES("'denyWrite': ['/a', './**/prod.yml'], 'allowWrite': ['/a/b']"),
 .expect = "-w /a/b/x\n= overridden: /a/b\n-w " APP "/a/prod.yml\n+w " APP "/a/dev.yml\n+w " APP "/a"},
{"a write grant implies read", .flag = FILES("'denyRead': ['~', '/t'], 'allowWrite': ['~/out', '/t']"),
 .expect = "+r " APP "/x\n+w @/home/out/x\n-r @/home/x\n-r /t/x\n-w /t/x"},
{"broad denies spare the essentials", .flag = FILES("'denyRead': ['/', '/var/**', '/**/*.pem', '/usr/share', '/dev'], 'denyWrite': ['/var']"),
 .expect = "-r /\n-r /opt/x\n+r /usr/bin/sh\n-r /usr/share/x\n+r /etc/ssl/certs/a.pem\n-r /etc/a.pem\n+r @/home/.gitconfig\n"
	"+r /proc/1/stat\n+r /sys/x\n+d /dev/null\n+o /dev/shm/x\n+w " OWN_TEMP_NAME "/x"},
{"a deny that names an essential wins", .flag = FILES("'denyRead': ['~/.gitconfig', '/etc/ssl/certs/*.pem', '/dev/tty', '/dev/shm', '/proc/self/environ']"),
 .expect = "-r @/home/.gitconfig\n-r /etc/ssl/certs/a.pem\n-d /dev/tty\n-o /dev/shm/x\n-r /proc/42/environ\n+r /proc/42/stat"},
{"devices and shared folders", .flag = FILES("'allowWrite': ['/dev/nvidia*', '/dev/mqueue']"),
 .expect = "+d /dev/nvidia0\n-d /dev/kvm\n+d /dev/null\n-w /dev/null\n-d /dev/pts/3\n+o /dev/pts/3\n"
	"+r /dev/shm\n-r /dev/shm/x\n+w /dev/mqueue/x"},
{"spaces and other alphabets", .cwd = "@/home/my [app] *", .flag = DENY("'Read(./cl\xc3\xa9 priv\xc3\xa9" "e)', 'Read([\xc3\xa4]x)'"),
 .expect = "-r @/home/my [app] */cl\xc3\xa9 priv\xc3\xa9" "e\n-r @/home/my [app] */\xc3\xa4x\n+r @/home/my [app] */ax\n"
	"+w @/home/my [app] */x\n-w @/home/my a b/x"},
{"a deny covers link and target", .setup = APP "/conf -> @/hop\n@/hop -> real\n@/real/\n" APP "/.env -> ../vault\n@/home/.bashrc -> app/dot/rc",
 .project = DENY("'Read(./conf/key)', 'Read(.env)'"),
 .expect = "-r @/real/key\n+r @/real/x\n-w " APP "/conf\n-r @/home/vault\n-w " APP "/dot/rc\n-w " APP "/dot\n+w " APP "/dot/x"},
{"a loop of links", .setup = APP "/a -> b\n" APP "/b -> a", .project = DENY("'Read(./a/x)'"), .expect = "-r " APP "/a/x"},
{"a grant follows no link that a sandbox could write", .setup = "@/safe -> real\n" APP "/out -> @/victim",
 .flag = FILES("'allowWrite': ['@/safe', './out']"), .expect = "+w @/real/x\n-w @/victim/x\n! is not followed"},
{"a subfolder gets its git directory", .setup = APP "/.git/", .cwd = APP "/src",
 .expect = "+w " APP "/.git/index\n-w " APP "/.git/config\n-w " APP "/README"},
{"a linked worktree", .setup = WORKTREE(APP "/.git"), .expect =
	"+w @/main/.git/objects/x\n+w @/main/.git/worktrees/app/index\n-w @/main/.git/hooks/x\n-w @/main/.git/config\n"
	"-w @/main/.git/worktrees/app/commondir\n+w @/main/.git/worktrees/new/commondir\n-w @/main/x\n-w " APP "/.git"},
{"a planted .git file", .setup = WORKTREE("@/elsewhere/.git"), .expect = "-w @/main/.git/objects/x\n! link back"},
{"a planted .git link", .setup = "@/main/.git/HEAD = ref\n" APP "/.git -> @/main/.git", .expect = "-w @/main/.git/HEAD"},
{"a submodule", .cwd = APP "/sub", .setup = APP "/.git/modules/sub/HEAD = x\n" APP "/.git/modules/sub/objects/\n" APP "/sub/.git = gitdir: ../.git/modules/sub",
 .expect = "+w " APP "/.git/modules/sub/index\n-w " APP "/.git/modules/sub/config\n-w " APP "/.git/index"},
{"blockReadsOutsideWorkingDirectories", .project = FILES("'allowRead': ['~/x']"), .trusted = true,
 .user = "{'permissions': {'blockReadsOutsideWorkingDirectories': true, 'additionalDirectories': ['/mnt/a']}}",
 .expect = "-r @/home/x\n-r /mnt/b\n+r /mnt/a/x\n+r " APP "/x\n+r /opt/x\n+r @/home/.gitconfig"},
{"credential files", .project = "{'sandbox': {'credentials': {'files': [{'path': '~/a', 'mode': 'deny'}, {'path': 'b', 'mode': 'mask'}]}}}",
 .expect = "-r @/home/a\n-r " APP "/b\n+r " APP "/c"},
{"sockets", .flag = NETWORK("'allowUnixSockets': ['./a.sock', '/srv/sockets', '/var/run/docker.sock']"),
 .expect = "+s " APP "/a.sock\n-s " APP "/b.sock\n+s /srv/sockets/x\n+s /run/systemd/userdb/x\n-s /agent.sock\n! DANGER"},
{"all sockets", .flag = NETWORK("'allowAllUnixSockets': true"),
 .expect = "+s /x\n-s /run/nscd/socket\n-s /run/systemd/resolve/x\n-s " CONTROL_SOCKET},
{"the host grants the SSH agent", .setup = "@/paddock.json = {'allowSshAgent': true}", .expect = "+s /agent.sock\n-s /other.sock"},
{"likely mistakes", .project = DENY("'Read(/etc/x)', 'Read($HOME/x)', 'Read(*.{a,b})', 'Grep(x)', 'Bash(nc\\u00a0*)'"),
 .expect = "! invisible\n! write //etc/x\n! write ~/x\n! braces\n! write Read"},
};
/* clang-format on */

int main(void)
{
	return scenarios_run(scenarios, COUNT_OF(scenarios));
}
