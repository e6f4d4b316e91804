# Judges one suite's TAP log: prints its failures and a summary, and adds "PASSED FAILED" to the
# tally. A suite that crashed, or ran other than the tests it planned, has one more failure.

/^1\.\.[0-9]+/ { planned += substr($1, 4); has_plan = 1; next }
/^ok .*# *(SKIP|skip)/ { skipped++; print; next }
/^ok( |$)/ { passed++; next }
/^not ok( |$)/ { failed++ }
{ rest = rest "    " $0 "\n" }

END {
	ran = passed + failed + skipped
	if (status == 124)
		problem = "ran out of time"
	else if (!has_plan)
		problem = "printed no plan (exit status " status ")"
	else if (ran != planned)
		problem = "ran " ran " of " planned " tests (exit status " status ")"
	else if (status != 0 && !failed)
		problem = "exited with status " status
	if (problem) {
		failed++
		rest = rest "    the suite " problem "\n"
	}
	printf "%-4s %-40s %5d of %-5d %4d s\n", failed ? "FAIL" : "ok", name, passed,
		passed + failed, seconds
	if (failed)
		printf "%s", rest
	print passed + 0, failed + 0 >> tally
}
