#include <stdio.h>
#include <string.h>

static const char *OPEN = "([{", *CLOSE = ")]}";

/* Consumes groups until something does not open one. */
static const char *groups(const char *p, int *ok) {
    while (*p && *ok && !strchr(CLOSE, *p)) {
        const char *kind = strchr(OPEN, *p++);
        if (!kind) continue;
        p = groups(p, ok);
        if (*ok && *p == CLOSE[kind - OPEN]) p++;
        else *ok = 0;
    }
    return p;
}

int main(int argc, char **argv) {
    int ok = 1;
    const char *end = groups(argv[1], &ok);
    if (ok && !*end) puts("Balanced");
    else printf("Not balanced at %ld\n", end - argv[1]);
    return 0;
}
