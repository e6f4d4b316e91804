# Makes typing `claude` start it under paddock. Link this file into /etc/profile.d.
PATH=@LIBDIR@/shims:$PATH
# ~/.profile often puts ~/.local/bin in front again.
alias claude=@LIBDIR@/shims/claude
