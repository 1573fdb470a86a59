# Installing: under PREFIX, or as a Debian package.

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
DOCDIR ?= $(DATADIR)/doc/brood
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(DATADIR)/zsh/site-functions

# The daemon looks in /etc wherever it is installed, but a private PREFIX has no business there.
CONFIG := $(if $(filter /usr /usr/local,$(PREFIX)),$(DESTDIR)/etc/brood/brood.conf)

PROGRAM := $(DESTDIR)$(BINDIR)/brood
UNIT := $(DESTDIR)$(UNITDIR)/brood.service
MANUAL := $(DESTDIR)$(DATADIR)/man/man1/brood.1
BASH_COMPLETION := $(DESTDIR)$(DATADIR)/bash-completion/completions/brood
ZSH_COMPLETION := $(DESTDIR)$(ZSHDIR)/_brood
DOCS := $(DESTDIR)$(DOCDIR)
PAGES := $(wildcard docs/*.*)

DEB_DIR ?= build
DEB_ROOT = $(DEB_DIR)/deb/debian/brood

.PHONY: installable install uninstall deb

build/share/%: build/brood
	@mkdir -p $(@D)
	$(call step,GEN) $< --generate $* >$@

installable: build/brood $(addprefix build/share/,man config bash zsh)
	@$(if $(IS_CROSS),$(error only `make` and `make dist` build for another ARCH),:)

# Tests install side by side, and must find nothing left to make.
test-programs: installable

install: installable
	install -D -m 755 build/brood '$(PROGRAM)'
	sed 's|/usr/bin/|$(BINDIR)/|' systemd/brood.service | install -D -m 644 /dev/stdin '$(UNIT)'
	sed -e 's|@VERSION@|$(VERSION)|; s|@DOCDIR@|$(DOCDIR)|' \
		-e '/@COMMANDS@/{r build/share/man' -e 'd}' packaging/brood.1.in | \
		install -D -m 644 /dev/stdin '$(MANUAL)'
	install -D -m 644 build/share/bash '$(BASH_COMPLETION)'
	install -D -m 644 build/share/zsh '$(ZSH_COMPLETION)'
	install -D -m 644 -t '$(DOCS)' README.md LICENSE packaging/alerts.yml
	install -D -m 644 -t '$(DOCS)/docs' $(PAGES)
	install -m 644 build/share/config '$(DOCS)/brood.conf'
ifneq ($(CONFIG),)
	test -e '$(CONFIG)' || install -D -m 644 build/share/config '$(CONFIG)'
endif

# Profiles stay, and so does a configuration that was edited.
uninstall:
ifneq ($(CONFIG),)
	! cmp -s '$(CONFIG)' '$(DOCS)/brood.conf' || rm '$(CONFIG)'
	rmdir '$(DESTDIR)/etc/brood' 2>/dev/null || true
endif
	rm -f '$(PROGRAM)' '$(UNIT)' '$(MANUAL)' '$(BASH_COMPLETION)' '$(ZSH_COMPLETION)'
	for name in README.md LICENSE alerts.yml brood.conf $(PAGES); do rm -f '$(DOCS)'/$$name; done
	rmdir '$(DOCS)/docs' '$(DOCS)' 2>/dev/null || true

deb: installable
	@scripts/packages check deb
	@rm -rf '$(DEB_DIR)/deb'
	@$(MAKE) --silent install DESTDIR='$(DEB_ROOT)' PREFIX=/usr \
		ZSHDIR=/usr/share/zsh/vendor-completions
	@packaging/deb/build '$(DEB_DIR)/deb' $(VERSION) '$(abspath $(DEB_DIR))'
