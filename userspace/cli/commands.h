/* Each command gets its own name as argv[0] and returns the exit status. */
#pragma once

#include "base/error.h"

int command_run(int argc, char **argv);
int command_check(int argc, char **argv);
int command_why(int argc, char **argv);
int command_explain(int argc, char **argv);
int command_learn(int argc, char **argv);
int command_report(int argc, char **argv);
int command_trust(int argc, char **argv);
int command_reload(int argc, char **argv);
int command_approve(int argc, char **argv);
int command_status(int argc, char **argv);
int command_events(int argc, char **argv);
int command_verify(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_attach(int argc, char **argv);
int command_detach(int argc, char **argv);
int command_apply(int argc, char **argv);
int command_oci_hook(int argc, char **argv);
int command_daemon(int argc, char **argv);
