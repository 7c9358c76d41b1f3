add_plugin(jsonl SOURCES jsonl.c)
