-- KEYS: lines. ARGV: the key prefixes as JSON, a line's name.
return cjson.encode(measure(KEYS[1], cjson.decode(ARGV[1]), ARGV[2]))
