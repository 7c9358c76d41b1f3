SIGNALBUS ?= @SIGNALBUS@

# Feeds events.jsonl to the plugin, and compares what it prints with expected.txt.
.PHONY: test
test: all
	$(TEST_ENV) "$(SIGNALBUS)" run -c signalbus.ini events.jsonl > actual.txt
	diff -u expected.txt actual.txt
	@echo "The test passed."
