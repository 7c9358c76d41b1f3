CFLAGS ?= -O2 -g -Wall

@NAME@.so: @NAME@.c
	$(CC) $(CFLAGS) -shared -fPIC -Iinclude -o $@ $<
