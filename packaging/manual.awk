# Turns a command's --help into a man page. Needs the variables name, summary and version.

function escape(text) {
	gsub(/\\/, "\\\\e", text)
	gsub(/-/, "\\\\-", text)
	gsub(/`/, "\\\\(aq", text)
	return "\\&" text
}

BEGIN {
	printf ".TH %s 1 \"\" \"paddock %s\"\n.SH NAME\n%s \\- %s\n", toupper(name), version, name, summary
	print ".SH SYNOPSIS"
}

!described && (sub(/^Usage: /, "") || sub(/^ +(or: +)?paddock/, "paddock")) {
	print escape($0) "\n.br"
	next
}

!described++ { print ".SH DESCRIPTION" }

!NF {
	paragraph = 1
	next
}

# An option or a command, then its meaning.
/^  [^ ]/ {
	sub(/^  /, "")
	if (!match($0, /  +/) && !(name == "paddock" && match($0, / /)))
		match($0, /$/)
	print ".TP\n.B " escape(substr($0, 1, RSTART - 1)) "\n" escape(substr($0, RSTART + RLENGTH))
	paragraph = 0
	next
}

{
	sub(/^ +/, "")
	print (paragraph ? ".PP\n" : "") escape($0)
	paragraph = 0
}

END {
	print ".SH SEE ALSO"
	if (name != "paddock")
		print ".BR paddock (1)."
	print "The manual is in share/doc/paddock, under the installation prefix."
}
