/* Every file of a report whose format has comments says this within its first SIGNATURE_REACH
 * bytes. It is how latreport knows its own files from the user's. */
#pragma once

#define FILE_SIGNATURE "Written by latreport"
#define SIGNATURE_REACH 512
