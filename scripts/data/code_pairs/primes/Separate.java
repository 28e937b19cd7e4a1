import java.util.ArrayList;

public class Separate {
    static boolean isPrime(int n) {
        for (int d = 2; d * d <= n; d++) {
            if (n % d == 0) return false;
        }
        return true;
    }

    public static void main(String[] args) {
        int limit = Integer.parseInt(args[0]);
        ArrayList<Integer> primes = new ArrayList<>();
        for (int n = 2; n <= limit; n++) {
            if (isPrime(n)) primes.add(n);
        }
        int twins = 0, maxGap = 0;
        for (int i = 1; i < primes.size(); i++) {
            int gap = primes.get(i) - primes.get(i - 1);
            if (gap == 2) twins++;
            maxGap = Math.max(maxGap, gap);
        }
        System.out.println("Primes: " + primes.size());
        System.out.println("Twin pairs: " + twins);
        System.out.println("Widest gap: " + maxGap);
    }
}
