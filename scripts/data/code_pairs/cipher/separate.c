#include <ctype.h>
#include <stdio.h>

char rotate(char c, int by) {
    char first = isupper(c) ? 'A' : 'a';
    return first + (c - first + by) % 26;
}

void vigenere(char *text, const char *key, int decrypt) {
    const char *k = key;
    for (; *text; text++) {
        if (!isalpha(*text)) continue;
        *text = rotate(*text, decrypt ? 26 - (*k - 'a') : *k - 'a');
        if (!*++k) k = key; // wrap round
    }
}

int main(int argc, char *argv[]) {
    if (argc != 3) return 1;
    vigenere(argv[1], argv[2], 0);
    printf("Encrypted: %s\n", argv[1]);
    vigenere(argv[1], argv[2], 1);
    printf("Decrypted: %s\n", argv[1]);
    return 0;
}
