/* What roofline-record tells the preload library, through the environment. */
#ifndef ROOFLINE_PRELOAD_VARIABLES_H
#define ROOFLINE_PRELOAD_VARIABLES_H

/* The folder's full path. Without it the library does nothing. */
#define PROFILE_FOLDER_VARIABLE "ROOFLINE_PROFILE"

/* Each is set, to 1, for the flag of that name. */
#define PROFILE_TIMES_VARIABLE "ROOFLINE_PROFILE_TIMES"
#define PROFILE_SKIP_MARKED_VARIABLE "ROOFLINE_PROFILE_SKIP_MARKED"

/* The name of the program that the user asked for. */
#define PROFILE_COMMAND_VARIABLE "ROOFLINE_PROFILE_COMMAND"

#endif
