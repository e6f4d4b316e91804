# Turns "TABLE COLUMN ROW VALUE" lines into Markdown tables. Of repeated ones, the least counts.

function remember(list, table, name) {
	if (!((list, table, name) in known)) {
		known[list, table, name]
		names[list, table, ++count[list, table]] = name
	}
}

function mean_added(table, column,    first, second) {
	first = value[table, column, "open:source"] - value[table, "bare", "open:source"]
	second = value[table, column, "open:node_modules"] - value[table, "bare", "open:node_modules"]
	return first > 0 && second > 0 ? sqrt(first * second) : (first + second) / 2
}

function cell(table, column, row,    own, bare) {
	if (row == "open:geometric-mean")
		return column == "bare" ? "" : sprintf("%+d", mean_added(table, column))
	if (!((table, column, row) in value))
		return ""
	own = value[table, column, row]
	bare = value[table, "bare", row]
	if (table == "start")
		return sprintf("%.1f", own / 1e6)
	if (column == "bare" || table == "memory")
		return sprintf("%.0f", own)
	if (table == "calls" || table == "scale" || table == "outside")
		return sprintf("%+d", own - bare)
	return sprintf("%+.1f%%", 100 * (own - bare) / bare)
}

function print_table(table, title,    c, r, line, rule) {
	if (!count["rows", table])
		return
	for (c = 1; c <= count["columns", table]; c++) {
		line = line " " names["columns", table, c] " |"
		rule = rule "---:|"
	}
	printf "\n%s\n\n| |%s\n|---|%s\n", title, line, rule
	for (r = 1; r <= count["rows", table]; r++) {
		line = "| " names["rows", table, r] " |"
		for (c = 1; c <= count["columns", table]; c++)
			line = line " " cell(table, names["columns", table, c], names["rows", table, r]) " |"
		print line
	}
}

{
	remember("columns", $1, $2)
	remember("rows", $1, $3)
	if ($3 == "open:node_modules")
		remember("rows", $1, "open:geometric-mean")
	if (!(($1, $2, $3) in value) || $4 < value[$1, $2, $3])
		value[$1, $2, $3] = $4
}

END {
	print_table("calls", "Instructions for one call, and what each sandbox adds")
	print_table("scale", "The same for an open, as the policy and the host grow")
	print_table("outside", "The same for a process outside any sandbox")
	print_table("programs", "Instructions for a whole program, and what each sandbox adds")
	print_table("start", "Milliseconds to run `true`, at one instruction a nanosecond")
	print_table("network", "Nanoseconds, and what each sandbox adds")
	print_table("memory", "Kilobytes")
}
