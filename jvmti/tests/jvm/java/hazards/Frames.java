import java.nio.file.Files;
import java.nio.file.Paths;

/** Frames whose variables the agent changes. */
class Frames {
    /** `optimised` tightens this as a bytecode optimiser would. The result still verifies. */
    public static class Tight implements Runnable {
        /** `length` gets the slot of `numbers`, which is dead by then. */
        static int reuse(long[] numbers) {
            int length = numbers.length + 0x7234;
            return length;
        }

        /** The cast is removed, so `text` gets whatever is passed. */
        static int swap(String text, Object other) {
            text = (String) other;
            return 1;
        }

        /** The cast is removed, since it cannot fail. */
        static int narrow() {
            Object value = "text";
            return ((String) value).length();
        }

        /** The same, where only an element of a copy is used. */
        static int indirect() {
            Object[] value = new String[] {"text"};
            Object[] copy = value;
            return 1 + ((String) copy[0]).length();
        }

        /** As javac wrote it. */
        static int trim(String text, long count) {
            text = text.trim();
            count++;
            return text.length() + (int) count;
        }

        public void run() {
            System.out.println(reuse(new long[1]) + " " + swap("", 5) + " " + narrow() + " " + indirect() + " " + trim(" a ", 0));
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static void optimised() throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Frames.class.getResource("Frames$Tight.class").toURI()));
        String code = new String(bytes, "ISO-8859-1")
            .replaceFirst("\\x3c\\x1b\\xac", "\u003b\u001a\u00ac") // Slot 1 becomes slot 0.
            .replaceAll("(?s)(\\x2b|\\x4b\\x2a|\\x03\\x32)\\xc0..", "$1\0\0\0"); // checkcast becomes nop.
        Class<?> tight = new Loader().define(code.getBytes("ISO-8859-1"));
        ((Runnable) tight.getConstructor().newInstance()).run();
    }

    static class Node<T extends Comparable<T> & java.io.Serializable> {
        static Object last;
        Node<T> next;
        long weight;
        T value;

        Node(T value) {
            this.value = value;
        }

        @Override
        public String toString() {
            String own = super.toString();
            return own.substring(0, 6);
        }
    }

    /** Every way in which javac's code uses a variable. */
    static String uses(Node<String> node, int[][] grid, CharSequence text) {
        Object[] things = {node, grid, text};
        byte[] bytes = {1};
        boolean[] flags = {true};
        double[] reals = {2};
        long total = 0;
        for (int[] row : grid) for (int cell : row) total += cell;
        grid[0][0] += bytes[0]++;
        reals[0] = node.weight += total = (long) reals[0]--;
        Node.last = node.next = things[0] instanceof Node ? node : null;
        things[1] = flags[0] ? node.value : text;
        {
            String scoped = node.value;
            total += scoped.length();
        }
        {
            StringBuilder reused = new StringBuilder(text);
            try {
                synchronized (reused) {
                    RuntimeException thrown = new IllegalStateException("" + total + reused);
                    throw thrown;
                }
            } catch (IllegalStateException | IllegalArgumentException caught) {
                reused.append(caught.getMessage());
            } finally {
                things = things.clone();
            }
            switch (node.value) {
                case "a": text = reused; break;
                default: text = "";
            }
        }
        Node<String> copy = node;
        java.util.function.Supplier<String> later = () -> copy.value;
        String result = later.get() + text + node + things.length;
        return result;
    }

    static void rewritten() {
        Node<String> node = new Node<>("a");
        String alone = uses(node, new int[][] {{1, 2}}, "b");
        Hazards.once();
        System.out.println("same: " + alone.equals(uses(node, new int[][] {{1, 2}}, "b")));
    }

    static void marked(int step) {
        Hazards.agent(step, null);
    }

    static void mark() {
        marked(0);
        marked(1);
    }

    static int divide(int divisor) {
        try {
            divisor = 6 / divisor;
        } catch (ArithmeticException first) { // catch
            divisor = 0; // body
        }
        try {
            divisor = 6 / divisor;
        } catch (ArithmeticException ignored) { // empty
        }
        return divisor;
    }

    static void catches() {
        for (int step = 0; step < 6; step++) {
            Hazards.agent(step, null);
            System.out.println(divide(2) + divide(0));
        }
    }
}
