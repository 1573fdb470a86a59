# make            build build/brood
# make run        install what is missing, build, and profile this host beside an example
# make test       set up the test beds and run every test
# make lint       run the formatters, linters and type checkers
# make install    install under PREFIX, staged in DESTDIR

VERSION := 0.1.0
PREFIX ?= /usr/local

.DELETE_ON_ERROR:
.PHONY: all install clean

all: build/brood

include mk/build.mk

install: build/brood
	install -D -m 755 build/brood $(DESTDIR)$(PREFIX)/bin/brood

clean:
	rm -rf build
