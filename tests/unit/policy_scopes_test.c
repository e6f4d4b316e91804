/* Scopes, locks and trust; then hosts and programs. */
#include "base/paths.h"
#include "unit/policy_fixture.h"

#define HOSTS(names) NETWORK("'allowedDomains': [" names "]")
#define GREEDY                                                                                              \
	"{'permissions': {'allow': ['WebFetch(domain:fetch.test)', 'Edit(//edit)'], 'deny': ['Read(./x)']," \
	"'additionalDirectories': ['/more']}, 'sandbox': {'filesystem': {'allowWrite': ['/out']},"          \
	"'network': {'allowedDomains': ['repo.test'], 'allowUnixSockets': ['/a.sock']}}}"
#define GRANTED(sign)                                                                              \
	sign "c fetch.test\n" sign "c repo.test\n" sign "w /edit\n" sign "w /more\n" sign          \
	     "w /out\n" sign "s /a.sock\n-r " APP "/x"

/* clang-format off */
static const struct scenario scenarios[] = {
{"lists are joined", .managed = HOSTS("'m.test'"), .drop_in = HOSTS("'d.test'"), .flag = HOSTS("'f.test'"),
 .local = HOSTS("'l.test'"), .project = HOSTS("'p.test'"), .user = HOSTS("'u.test'"), .trusted = true,
 .expect = "+c m.test\n+c d.test\n+c f.test\n+c l.test\n+c p.test\n+c u.test\n-c x.test"},
{"the best rank sets a switch", .flag = NETWORK("'allowAllUnixSockets': false"), .user = NETWORK("'allowAllUnixSockets': true"),
 .expect = "-s /x\n= overridden: allowAllUnixSockets"},
{"a drop-in replaces a switch", .managed = NETWORK("'allowManagedDomainsOnly': true"), .drop_in = NETWORK("'allowManagedDomainsOnly': false"),
 .user = HOSTS("'u.test'"), .expect = "+c u.test"},
{"other names beside the drop-ins", .setup = "@/managed/managed-settings.d/.a.json = x\n@/managed/managed-settings.d/a.json~ = x", .expect = "+r /x"},
{"CLAUDE_CONFIG_DIR", .config_dir = "@/config", .user = HOSTS("'u.test'"), .setup = "@/config/settings.json = " HOSTS("'c.test'"),
 .flag = FILES("'allowWrite': ['@/config']"), .expect = "+c c.test\n-c u.test\n-w @/config/settings.json\n+w @/config/x"},
{"local settings are at the top of the checkout", .setup = APP "/.git/", .cwd = APP "/src", .local = DENY("'Read(//l)'"),
 .project = DENY("'Read(//p)'"), .expect = "-r /l\n+r /p"},
{"at home, user settings are not a repository's", .cwd = "@/home", .user = HOSTS("'u.test'"), .expect = "+c u.test"},
{"a repository grants nothing unasked", .project = GREEDY, .expect = GRANTED("-") "\n= awaiting trust: /out"},
{"nor does its local file", .local = GREEDY, .expect = GRANTED("-")},
{"until it is trusted", .project = GREEDY, .trusted = true, .expect = GRANTED("+")},
{"it may reopen its own denies", .project = FILES("'denyRead': ['~', './a'], 'allowRead': ['.', './a/b']"),
 .expect = "+r " APP "/a/b\n-r " APP "/a/c\n= enforced: ."},
{"but not the user's", .user = DENY("'Read(.env)', 'Read(./s)'"),
 .project = FILES("'allowRead': ['.env', '**/.env', 's/*'], 'allowWrite': ['s/x']"),
 .expect = "-r " APP "/.env\n-r " APP "/a/.env\n-r " APP "/s/x\n-r " APP "/s/y"},
{"and never a credential store", .project = FILES("'allowRead': ['~/.ssh']"), .trusted = true, .expect = "-r @/home/.ssh/id"},
{"its links lead nowhere", .setup = APP "/out -> @/victim", .project = FILES("'allowWrite': ['out']"), .trusted = true, .expect = "-w @/victim/x"},
{"keys that it may not set", .trusted = true, .user = HOSTS("'u.test'"),
 .project = "{'sandbox': {'filesystem': {'disabled': true, 'allowGitConfig': true}, 'network': {'strictAllowlist': true, 'allowManagedDomainsOnly': true}}}",
 .expect = "-w /x\n-w " APP "/.git/config\n+c u.test\n= not applicable: strictAllowlist\n! counts only in"},
{"admin-required", .flag = "{'sandbox': {'allowUnsandboxedCommands': false}}", .project = GREEDY, .trusted = true,
 .user = HOSTS("'u.test'"), .expect = GRANTED("-") "\n+c u.test\n= overridden: /out"},
{"allowManagedDomainsOnly", .managed = NETWORK("'allowManagedDomainsOnly': true, 'allowedDomains': ['m.test']"), .approved = "a.test",
 .flag = HOSTS("'f.test'"), .user = ALLOW("'WebFetch(domain:u.test)'"), .project = GREEDY, .trusted = true,
 .expect = "+c m.test\n-c f.test\n-c u.test\n-c a.test\n" GRANTED("-")},
{"strictAllowlist", .user = NETWORK("'strictAllowlist': true, 'allowedDomains': ['u.test']"), .flag = NETWORK("'strictAllowlist': false"),
 .project = GREEDY, .trusted = true, .approved = "a.test", .expect = "+c u.test\n-c repo.test\n-c a.test\n+w /out"},
{"allowManagedReadPathsOnly", .managed = FILES("'allowManagedReadPathsOnly': true, 'denyRead': ['/a', '~'], 'allowRead': ['/a/m']"),
 .user = FILES("'allowRead': ['/a/u'], 'allowWrite': ['/a/w', '~/.aws']"), .expect = "+r /a/m\n-r /a/u\n-r /a/w\n-r " APP "/x\n-r @/home/.aws"},
{"allowManagedPermissionRulesOnly", .managed = "{'allowManagedPermissionRulesOnly': true, 'permissions': {'allow': ['Edit(//m)']}}",
 .user = GREEDY, .expect = "+w /m\n-w /edit\n-c fetch.test\n+w /out\n-r " APP "/x"},
{"a flag's read deny binds the repository", .flag = FILES("'denyRead': ['/a']"), .project = FILES("'allowRead': ['/a/p'], 'allowWrite': ['/b']"),
 .user = FILES("'allowRead': ['/a/u']"), .trusted = true, .expect = "-r /a/p\n+r /a/u\n+w /b"},
{"managed denies are final", .user = FILES("'allowRead': ['/a/x', '/b', '/c/x'], 'allowWrite': ['/a/y']"), .cwd = "/a/work",
 .managed = "{'permissions': {'deny': ['Read(//a)']}, 'sandbox': {'credentials': {'files': [{'path': '/b', 'mode': 'deny'}]},"
	    "'filesystem': {'denyRead': ['/c'], 'allowRead': ['/a/m']}}}",
 .expect = "-r /a/x\n-r /a/y\n-r /a/work/x\n-r /b\n+r /c/x\n+r /a/m\n= overridden: the working directory"},
{"HOME moves no deny", .home = "@/other", .managed = DENY("'Read(~/x)', 'Read(/@/other)'"),
 .expect = "-r @/home/x\n-r @/other/x\n-r @/home/.ssh/id\n-r @/other/.gitconfig"},
{"a link opens no managed deny", .managed = DENY("'Read(/@/vault)', 'Read(//**/*.pem)'"),
 .setup = "@/home/.gitconfig -> @/vault/key\n@/home/.config/git -> @/a.pem", .expect = "-r @/vault/key\n-r @/a.pem"},
{"filesystem.disabled", .user = FILES("'disabled': true, 'denyRead': ['/a']"), .expect =
	"+w /a\n+r @/home/.ssh/id\n+w " APP "/.git/config\n-d /dev/kvm\n-w " MANAGED_FOLDER "/x\n-w " HOST_CONFIG_FILE "\n"
	"-r " STATE_FOLDER "/x\n-w @/home/.local/state/paddock/x\n-c a.test"},
{"managed file rules keep it off", .user = FILES("'disabled': true"), .managed = DENY("'Read(//a)'"), .expect = "-r /a\n-w /b\n= overridden: disabled"},
{"bad managed switches are strict", .managed = NETWORK("'allowManagedDomainsOnly': 'yes', 'allowAllUnixSockets': 1, 'allowedDomains': 'x'"),
 .user = HOSTS("'u.test'"), .expect = "-c u.test\n-s /x\n! stricter"},
{"a sandbox-runtime file", .flag = "{'network': {'allowedDomains': ['a.test']}, 'filesystem': {'allowWrite': ['out'], 'denyRead': [{'path': 'a*', 'literal': true}]}}",
 .expect = "+c a.test\n+w " APP "/out/x\n-w " APP "/x\n-r " APP "/a*\n+r " APP "/ab"},
{"names", .flag = NETWORK("'allowedDomains': ['A.test.', '*.b.test', 'c.test:8443', 'localhost'], 'deniedDomains': ['no.b.test', '*.b.test:22', 'x.*.b.test']"),
 .approved = "no.b.test", .expect = "+c a.test\n-c x.a.test\n-c xa.test\n+c y.z.b.test\n-c b.test\n-c evilb.test\n+c c.test 8443\n-c c.test 443\n-c c.test 0\n"
	"-c no.b.test\n-c y.b.test 22\n+c y.b.test 222\n-c x.y.b.test\n+c x.y.z.b.test\n+c localhost\n-c 127.0.0.1"},
{"addresses", .flag = NETWORK("'allowedDomains': ['192.0.2.1', '[2001:DB8:0::1]:443', '[::ffff:192.0.2.2]', '[::1]', '[::2]', '[::2:80]'], 'deniedDomains': ['::2:80']"),
 .expect = "+c 192.0.2.1\n-c 192.0.2.10\n+c 2001:db8::1 443\n-c 2001:db8::1 80\n+c 192.0.2.2\n+c ::1\n-c ::1:5\n-c ::2 80\n+c ::2 81\n-c ::2:80"},
{"a star covers names only", .flag = ALLOW("'WebFetch(domain:*)'"), .expect = "+c a.test\n+c 1.test\n-c 192.0.2.1\n-c fe80::a\n-c ::1"},
{"a denied star covers all", .flag = HOSTS("'a.test', '192.0.2.1'"), .user = DENY("'WebFetch(domain:*)'"),
 .expect = "-c a.test\n-c 192.0.2.1\n= overridden: a.test"},
{"an approval", .approved = "a.test", .expect = "+c a.test\n-c b.test"},
{"a bad grant is left out", .flag = HOSTS("'https://a.test/x', 'b.*', 7, 'c.test'"), .expect = "-c a.test\n-c b.test\n+c c.test\n! a URL is not a domain"},
{"programs", .flag = DENY("'Bash(wget *)', 'Bash(nc:*)', 'Bash(/usr/bin/telnet *)', 'Bash(mkfs*)', 'Bash(py*)', 'Bash(rm *)', 'Bash(reboot)',"
			  "'Bash(git push *)', 'Bash(curl * | sh)', 'Bash(eval *)', 'Bash(dd if=*of=/dev/*)'"),
 .expect = "-x wget\n? Bash(wget *)\n+x wget2\n-x nc -l\n-x telnet\n-x mkfs.ext4\n-x pylint\n~x python3 a\n~x rm a\n~x reboot\n+x reboot now\n"
	"~x git push\n~x git push origin\n+x git pushy\n+x git status\n+x curl a\n~x dd if=a of=/dev/b\n"
	"= recorded only: Bash(rm *)\n= not applicable: Bash(curl * | sh)\n= not applicable: Bash(eval *)"},
{"excludedCommands", .flag = "{'sandbox': {'excludedCommands': ['gh *']}}", .expect = "= not applicable: gh *"},
};
/* clang-format on */

int main(void)
{
	return scenarios_run(scenarios, COUNT_OF(scenarios));
}
