public class Translated {
    public static void main(String[] args) {
        int limit = Integer.parseInt(args[0]);
        boolean[] crossed = new boolean[limit + 1];
        int found = 0, previous = 2, widest = 0, twins = 0;
        for (int candidate = 2; candidate <= limit; candidate++) {
            if (!crossed[candidate]) {
                found++;
                widest = Math.max(widest, candidate - previous);
                if (candidate - previous == 2) twins++;
                previous = candidate;
                for (int multiple = 2 * candidate; multiple <= limit; multiple += candidate) {
                    crossed[multiple] = true;
                }
            }
        }
        System.out.println("Primes: " + found);
        System.out.println("Twin pairs: " + twins);
        System.out.println("Widest gap: " + widest);
    }
}
