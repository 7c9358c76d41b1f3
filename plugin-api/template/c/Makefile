CFLAGS ?= -O2 -g -Wall

.PHONY: all sanitize
all: @NAME@.so

@NAME@.so: @NAME@.c
	$(CC) $(CPPFLAGS) $(CFLAGS) -shared -fPIC -Iinclude $(LDFLAGS) -o $@ $< $(LDLIBS)

# Runs the test under GCC's AddressSanitizer and UBSan. That build is not left to be deployed.
sanitize:
	$(MAKE) -B test CFLAGS="$(CFLAGS) -O1 -fsanitize=address,undefined -fno-sanitize-recover=all" \
	    TEST_ENV="LD_PRELOAD=$$($(CC) -print-file-name=libasan.so)"; \
	status=$$?; rm -f @NAME@.so; exit $$status

include test.mk
