-- Redis embeds Lua 5.1 and gives scripts these globals.
std = "lua51"
read_globals = { "redis", "server", "KEYS", "ARGV", "bit", "cjson", "cmsgpack", "struct" }
max_line_length = 110
