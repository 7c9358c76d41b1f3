/* Downloads one address for `signalbus prices update`. It is a program of its
 * own, so that the host links no HTTP client.
 *
 * It prints the body, a newline, and the body's last change in seconds since
 * 1970, or -1 if the server gives none. On a failure it prints the cause to
 * stderr and exits with 1. */
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
    CONNECT_SECONDS = 20,
    TOTAL_SECONDS = 120,
    MOST_REDIRECTS = 5
};

static void set_options(CURL *curl, const char *url)
{
    const char *web = "http,https";

    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "signalbus/" SIGNALBUS_VERSION);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, web);
    /* A redirect must not take a download out of TLS. */
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR,
                     strncasecmp(url, "https:", sizeof "https:" - 1) == 0 ? "https" : web);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TOTAL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_FILETIME, 1L);
    /* Unlike the curl command, the library does not read this variable. */
    if (getenv("SSL_CERT_FILE"))
        curl_easy_setopt(curl, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
}

int main(int argc, char **argv)
{
    char cause[CURL_ERROR_SIZE] = "";
    curl_off_t changed = -1;

    if (argc != 2) {
        fputs("usage: signalbus-fetch URL\n", stderr);
        return 2;
    }
    CURL *curl = curl_easy_init();
    set_options(curl, argv[1]);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    CURLcode result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_FILETIME_T, &changed);
    curl_easy_cleanup(curl);
    if (result != CURLE_OK) {
        fprintf(stderr, "%s\n", *cause ? cause : curl_easy_strerror(result));
        return 1;
    }
    printf("\n%" CURL_FORMAT_CURL_OFF_T, changed);
    return fflush(stdout) != 0;
}
