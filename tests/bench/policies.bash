# One policy for each sandbox, as nearly the same as each can say it: the system is readable, the
# project is writable, the rest of home is closed, and so are .env and *.pem in the project.
# Landlock and bubblewrap cannot say the last part for files that appear later.

export PROJECT=/home/alice/work/project
POLICIES=/scratch/policies

# Usage: write_settings RULES
# Fills up with denies of made-up files in real folders of the project, which opens must pass by.
write_settings() {
	awk -v rules="$1" -v project="$PROJECT" '
		{ sub(/\/[^\/]*$/, ""); folders[NR] = substr($0, length(project) + 2) }
		END {
			printf "{\"sandbox\": {\"filesystem\": {\"denyRead\": [\"~/\"], "
			printf "\"allowRead\": [\"%s\"]},\n", project
			printf "\"network\": {\"allowedDomains\": [\"api.example.test\"]}},\n"
			printf "\"permissions\": {\"deny\": [\"Read(**/.env)\", \"Read(**/*.pem)\""
			for (i = 5; i < rules; i++)
				printf ",\n\"Read(./%s/secret-%d.txt)\"", folders[i * 7 % NR + 1], i
			print "]}}"
		}' /scratch/lists/{source,modules} >"$POLICIES/$1.json"
}

write_policies() {
	mkdir -p "$POLICIES"
	write_settings 10
	write_settings 1000
	write_settings 10000
	cat >"$POLICIES/apparmor" <<-END
		profile bench {
		  network, signal,
		  /{usr,etc,proc,sys,dev,scratch}/** mrix,
		  /dev/null w,
		  $PROJECT/{,**} rwlkmix,
		  deny $PROJECT/{,**/}{.env,*.pem} rw,
		}
	END
	cat >"$POLICIES/srt.json" <<-END
		{"network": {"allowedDomains": ["api.example.test"], "deniedDomains": []},
		 "filesystem": {"denyRead": ["/home/alice/other-project", "$PROJECT/**/.env", "$PROJECT/**/*.pem"],
		                "allowWrite": ["$PROJECT"], "denyWrite": []}}
	END
}

# Usage: wrapper_of NAME
# Sets $wrapper to the words that run a command under that sandbox.
# shellcheck disable=SC2034  # For the caller.
wrapper_of() {
	case $1 in
	bare) wrapper=(env) ;;
	Landlock) wrapper=(landlocked r:/{usr,etc,proc,sys,scratch} w:/dev "w:$PROJECT") ;;
	AppArmor) wrapper=(aa-exec -p bench --) ;;
	bubblewrap)
		wrapper=(bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc
			--tmpfs /home/alice --bind "$PROJECT" "$PROJECT")
		;;
	sandbox-runtime) wrapper=(node /scratch/peer/node_modules/.bin/srt --settings "$POLICIES/srt.json") ;;
	paddock:*-rules) wrapper=(paddock run --settings "$POLICIES/${1//[^0-9]/}.json" --) ;;
	paddock*) wrapper=(paddock run --settings "$POLICIES/10.json" --) ;;
	esac
}
