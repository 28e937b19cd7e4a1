#include <stdio.h>
#include <string.h>

/* Shift each letter by the next key letter; everything else passes through. */
void scramble(char *message, int size, char *key, int key_size, int direction) {
    int used = 0;
    for (int i = 0; i < size; i++) {
        int base = 0;
        if (message[i] >= 'a' && message[i] <= 'z') base = 'a';
        if (message[i] >= 'A' && message[i] <= 'Z') base = 'A';
        if (base == 0) continue;
        int shift = direction * (key[used % key_size] - 'a');
        message[i] = base + (message[i] - base + shift + 26) % 26;
        used++;
    }
}

int main(int argc, char *argv[]) {
    char *message = argv[1];
    char *key = argv[2];
    scramble(message, strlen(message), key, strlen(key), 1);
    printf("Encrypted: %s\n", message);
    scramble(message, strlen(message), key, strlen(key), -1);
    printf("Decrypted: %s\n", message);
    return 0;
}
