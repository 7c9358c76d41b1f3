.PHONY: all
all:
	cargo build --release --target-dir target
	cp target/release/libplugin.so @NAME@.so

include test.mk
