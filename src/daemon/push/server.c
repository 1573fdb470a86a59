#include "daemon/push/server.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

struct push_server push_server_copy(const struct push_server *server)
{
	struct push_server copy = *server;
	char **texts[] = {&copy.url, &copy.ca_file, &copy.certificate_file, &copy.key_file,
			  &copy.headers_file};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (*texts[i])
			*texts[i] = xstrdup(*texts[i]);
	copy.headers = (header_list){};
	headers_add_missing(&copy.headers, &server->headers);
	copy.tags = tags_copy(&server->tags);
	return copy;
}

void push_server_clear(struct push_server *server)
{
	free(server->url);
	free(server->ca_file);
	free(server->certificate_file);
	free(server->key_file);
	free(server->headers_file);
	headers_clear(&server->headers);
	tags_clear(&server->tags);
	*server = (struct push_server){};
}

char *push_server_url(const struct protocol *protocol, const char *base)
{
	autofree char *bare = xstrdup(base);

	while (text_ends_with(bare, "/"))
		*strrchr(bare, '/') = '\0';
	return xasprintf("%s%s", bare, text_ends_with(bare, protocol->path) ? "" : protocol->path);
}

const char *push_server_url_fault(const char *url)
{
	autofree char *host = http_host(url);

	if (strpbrk(url, "@?#"))
		return "can't hold @, ? or #. Put credentials in a file, and name it with --push-headers";
	if (fnmatch("http?(s)://[!/]*", url, FNM_EXTMATCH | FNM_CASEFOLD) != 0 || !host)
		return "needs a URL like https://HOST:PORT or http://HOST:PORT";
	return NULL;
}
