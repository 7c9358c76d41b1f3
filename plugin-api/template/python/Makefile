# There is nothing to build.
.PHONY: all
all:

include test.mk
