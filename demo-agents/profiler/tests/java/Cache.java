/** Keeps 40,000 KiB, in entries that die once they are old. With an argument it halts at the end. */
public class Cache {
    static final byte[][] ENTRIES = new byte[40_000][];

    static void fill() {
        for (int i = 0; i < 2 * ENTRIES.length; i++) ENTRIES[i % ENTRIES.length] = new byte[1008];
    }

    public static void main(String[] args) throws Exception {
        do {
            fill();
            System.out.println("filled");
        } while (System.in.read() >= 0);
        if (args.length > 0) Runtime.getRuntime().halt(0);
    }
}
