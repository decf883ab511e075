/* The .html, .css and .js files of this folder, as embed.sh compiles them in. */
#pragma once

extern const char web_frame_html[], web_browser_html[];
extern const char web_page_css[], web_browser_css[];
extern const char web_script[];
/* The SHA-256 of web_script: the content security policy lets that one script run. */
extern const unsigned char web_script_digest[32];
