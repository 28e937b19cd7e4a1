public class Original {
    /* Shift each letter by the next key letter; everything else passes through. */
    static void scramble(char[] message, int size, char[] key, int keySize, int direction) {
        int used = 0;
        for (int i = 0; i < size; i++) {
            int base = 0;
            if (message[i] >= 'a' && message[i] <= 'z') base = 'a';
            if (message[i] >= 'A' && message[i] <= 'Z') base = 'A';
            if (base == 0) continue;
            int shift = direction * (key[used % keySize] - 'a');
            message[i] = (char) (base + (message[i] - base + shift + 26) % 26);
            used++;
        }
    }

    public static void main(String[] args) {
        char[] message = args[0].toCharArray();
        char[] key = args[1].toCharArray();
        scramble(message, message.length, key, key.length, 1);
        System.out.println("Encrypted: " + new String(message));
        scramble(message, message.length, key, key.length, -1);
        System.out.println("Decrypted: " + new String(message));
    }
}
