$(BIN)/kconsume: PACKAGE_LIBS += $(shell $(PKG_CONFIG) --libs libmicrohttpd)
