/* Settings that must be refused, with their line and the fix, and odd ones that must not be. */
#include "unit/policy_fixture.h"

/* clang-format off */
static const struct scenario scenarios[] = {
{"a BOM and CRLF", .user = "\xef\xbb\xbf{\r\n'permissions': {'deny': ['Read(//a)']}\r\n}\r\n", .expect = "-r /a"},
{"an empty file", .user = " \n", .managed = "", .expect = "+r /a"},
{"a file masked by /dev/null", .setup = APP "/.claude/settings.json -> /dev/null", .expect = "+r /a"},
{"escapes", .user = DENY("'Read(\\/\\/caf\\u00e9)'"), .expect = "-r /caf\xc3\xa9"},
{"keys of other subjects", .user = "{'model': 'x', 'hooks': {'deny': 1}, 'sandbox': {'newKey': 1, 'network': {'httpProxyPort': null}}}", .expect = "! unknown key"},
{"headings among rules", .user = DENY("'# Secrets', '// Keys', 'Read(//a)'"), .expect = "-r /a\n= not applicable: # Secrets"},
{"a grant in the wrong place", .user = "{'additionalDirectories': ['/a']}", .expect = "-w /a\n! inside \"permissions\""},
{"a comment", .user = "{\n// note\n}", .error = "settings.json:2: JSON has no comments"},
{"a final comma", .user = "{'a': [\n1,\n]}", .error = ":2: JSON allows no comma"},
{"a missing comma", .user = "{'a': 1\n\n'b': 2}", .error = ":3: not valid JSON"},
{"a cut file", .user = "{'a': [", .error = ":1: not valid JSON"},
{"text after the end", .user = "{}\n{}", .error = ":2: not valid JSON"},
{"a leading zero", .user = "{'a': 01}", .error = "not valid JSON"},
{"a raw line break", .user = "{'a': 'b\nc'}", .error = ":1: a string is not closed"},
{"a bad escape", .user = DENY("'Read(C:\\Users)'"), .error = "unknown escape"},
{"NUL", .user = DENY("'Read(a\\u0000b)'"), .error = "\\u0000"},
{"Latin-1", .user = DENY("'Read(caf\xe9)'"), .error = "not UTF-8"},
{"a list at the top", .user = "[]", .error = "must be a JSON object"},
{"a duplicate key", .user = "{'permissions': {'deny': [],\n'd\\u0065ny': []}}", .error = ":2: duplicate key \"deny\", first used on line 1"},
{"a key's case", .user = FILES("'denyread': []"), .error = "write \"denyRead\""},
{"a key's spelling", .user = "{'permisions': {}}", .error = "write \"permissions\""},
{"a key with underscores", .user = NETWORK("'denied_domains': []"), .error = "write \"deniedDomains\""},
{"a key in the wrong place", .user = "{'sandbox': {'denyRead': []}}", .error = "inside \"sandbox.filesystem\""},
{"a dotted key", .user = "{'sandbox.filesystem.denyRead': []}", .error = "inside \"sandbox.filesystem\""},
{"a sandbox-runtime file in a scope", .user = "{'filesystem': {}}", .error = "inside \"sandbox\""},
{"a deny with no parentheses", .user = DENY("'Read ~/.gnupg/**'"), .error = "write \"Read(~/.gnupg/**)\""},
{"an unclosed deny", .user = DENY("'Read(.env'"), .error = "write \"Read(.env)\""},
{"a line break in a bad deny", .user = DENY("'a\\nb'"), .error = "a\\x0ab"},
{"a bare path", .user = DENY("'.env'"), .error = "\"Read(.env)\""},
{"a tool's case", .user = DENY("'read(.env)'"), .error = "write \"Read(.env)\""},
{"an object as a deny", .user = DENY("'Read(a)',\n{'rule': 'Read(.env)'}"), .error = ":2: permissions.deny"},
{"a string for a list", .managed = FILES("'denyRead': '/a'"), .error = "must be a list"},
{"a list for a section", .user = "{'sandbox': []}", .error = "must be an object"},
{"a quoted switch", .user = NETWORK("'strictAllowlist': 'true'"), .error = "true or false"},
{"an empty path", .user = FILES("'denyRead': ['']"), .error = "names no path"},
{"dots after a wildcard", .user = FILES("'denyRead': ['/a/*/../b']"), .error = "cannot follow a wildcard"},
{"a URL as a deny", .user = NETWORK("'deniedDomains': ['https://a.test/x']"), .error = "write \"a.test\""},
{"a range as a deny", .user = NETWORK("'deniedDomains': ['10.0.0.0/8']"), .error = "ranges"},
{"a bad port", .user = NETWORK("'deniedDomains': ['a.test:0443']"), .error = "a port is"},
{"WebFetch with no domain", .user = DENY("'WebFetch(a.test)'"), .error = "WebFetch(domain:"},
{"a credential with no mode", .user = "{'sandbox': {'credentials': {'files': [{'path': 'a'}]}}}", .error = "\"mode\": \"deny\""},
{"a bad variable", .user = "{'sandbox': {'credentials': {'envVars': [{'name': 'AWS_*', 'mode': 'deny'}]}}}", .error = "name of a variable"},
{"a broken drop-in", .drop_in = "{", .error = "10-team.json:1"},
{"a folder for a file", .setup = APP "/.claude/settings.json/", .error = "not a regular file"},
{"a device for a file", .setup = APP "/.claude/settings.json -> /dev/zero", .error = "not a regular file"},
{"a host option's spelling", .setup = "@/paddock.json = {'allowAuditmode': true}", .error = "write allowAuditMode"},
{"a host option's range", .setup = "@/paddock.json = {'sandboxesPerUser': 0}", .error = "whole number"},
{"an explosion", .user = DENY("'Read(**/*.pem)',\n'Read(//**/*a????????????????????????b)', 'Read(.env*)'"), .error = ":2: Read(//**/*a?"},
};
/* clang-format on */

int main(void)
{
	return scenarios_run(scenarios, COUNT_OF(scenarios));
}
