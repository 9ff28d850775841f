import java.lang.ref.SoftReference;
import java.util.*;

/** Heaps with more objects than a small budget can tag. Each says what it knows, and waits. */
public class Large {
    static class Node { Object left, right; }
    static class Wide extends Node {}
    static class Needle {}
    static class Common {}

    static class Far { final Farther next = new Farther(); }
    static class Farther { final Farthest next = new Farthest(); }
    static class Farthest { final Needle[] next = new Needle[1]; }

    static class Service { final Map<Integer, byte[]> small = new HashMap<>(); }

    static class Parent {
        final Child child = new Child();
        Parent(int length) { child.parent = this; child.bytes = new byte[length]; }
    }
    static class Child { Parent parent; byte[] bytes; }

    interface Shape {}
    abstract static class Round implements Shape {}
    static class Circle extends Round {}
    static class Square implements Shape {}

    static Object root, other;
    static final Map<Integer, byte[]> LEAK = new HashMap<>();
    static final Service SERVICE = new Service();
    static final List<Map<Integer, Object>> MANY = new ArrayList<>();

    /** A random graph. Prints the distances from `root` of the strongly held Needles and Commons. */
    static void tangle(long seed) {
        Random random = new Random(seed);
        Node[] nodes = new Node[20_000];
        for (int i = 0; i < nodes.length; i++) nodes[i] = random.nextInt(4) == 0 ? new Wide() : new Node();
        for (Node node : nodes) {
            Node next = nodes[random.nextInt(nodes.length)];
            Object[] several = new Object[random.nextInt(5)];
            Arrays.setAll(several, i -> nodes[random.nextInt(nodes.length)]);
            node.left = several;
            int kind = random.nextInt(20);
            node.right = kind == 0 ? new SoftReference<>(next) : kind < 8 ? new Common() : next;
        }
        for (int i = 0; i < 5; i++) {
            Needle needle = new Needle();
            for (int j = 0; j <= i; j++) nodes[random.nextInt(nodes.length)].right = needle;
        }
        root = Arrays.copyOf(nodes, 8, Object[].class);

        Map<Object, Integer> distances = new IdentityHashMap<>();
        List<Integer> needles = new ArrayList<>(), commons = new ArrayList<>();
        distances.put(root, 0);
        for (Deque<Object> queue = new ArrayDeque<>(distances.keySet()); !queue.isEmpty(); ) {
            Object at = queue.remove();
            if (at instanceof Needle) needles.add(distances.get(at));
            if (at instanceof Common) commons.add(distances.get(at));
            Object[] next = at instanceof Node ? new Object[] {((Node) at).left, ((Node) at).right}
                    : at instanceof Object[] ? (Object[]) at : new Object[0];
            for (Object it : next) {
                if (distances.putIfAbsent(it, distances.get(at) + 1) == null) queue.add(it);
            }
        }
        System.out.println("distances [" + needles + ", " + commons.subList(0, 100) + "]");
    }

    static void list() {
        root = new Needle();
        for (int i = 0; i < 30_000; i++) {
            Node node = new Node();
            node.right = root;
            root = node;
        }
    }

    static void tree() {
        Map<Integer, Object> tree = new TreeMap<>();
        for (int i = 0; i < 30_000; i++) tree.put(i, i == 25_000 ? new Needle() : null);
        root = tree;
    }

    static void leak() {
        // These keys put several entries into each bucket that is used.
        for (int i = 0; i < 1000; i++) LEAK.put(4 * i, new byte[10_000]);
        for (int i = 0; i < 20_000; i++) SERVICE.small.put(i, new byte[48]);
        for (int i = 0; i < 200; i++) {
            MANY.add(new HashMap<>());
            for (int j = 0; j < 10; j++) MANY.get(i).put(j, new byte[500]);
        }
        other = new Object[] {new Circle(), new Circle(), new Square(), new String[0], new Square[0][]};
    }

    /** Two wide tables of one class, references back to parents, and arrays of several sizes. */
    static void crowded() {
        Parent[] first = new Parent[30_000], second = new Parent[20_000];
        Arrays.setAll(first, i -> new Parent(8));
        Arrays.setAll(second, i -> new Parent(i % 2 == 0 ? 16 : 32));
        root = first;
        other = second;
    }

    static void many() {
        Object[] all = new Object[300_000];
        Arrays.setAll(all, i -> new Common());
        root = all;
        other = Shape.class;
    }

    static void classes() {
        List<Object> arrays = new ArrayList<>();
        for (Class<?> type : new Class<?>[] {Node.class, Wide.class, Round.class, Circle.class, Square.class}) {
            for (int i = 0; i < 240; i++) arrays.add(type = java.lang.reflect.Array.newInstance(type, 0).getClass());
        }
        for (int i = 0; i < 900_000; i++) arrays.add(new Node());
        other = arrays;
    }

    /** The nearest Needle goes at the first long pause. The next has a soft path and a strong one. */
    static void recede() throws Exception {
        Node[] near = new Node[30_000];
        Far[] far = new Far[near.length];
        Arrays.setAll(near, i -> new Node());
        Arrays.setAll(far, i -> new Far());
        near[15_000].left = new Needle();
        Needle kept = new Needle();
        far[15_000].next.next.next[0] = kept;
        root = new Object[] {near, far, new SoftReference<>(kept), new Object[][] {{new Needle[] {new Needle()}}}};
        Thread dropper = new Thread(() -> {
            for (long now = System.nanoTime(), last = now; now - last < 100_000_000; now = System.nanoTime()) last = now;
            ((Node[]) ((Object[]) root)[0])[15_000].left = ((Object[]) root)[3] = null;
        });
        dropper.setDaemon(true);
        dropper.start();
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("tangle")) tangle(Long.parseLong(args[1]));
        if (args[0].equals("list")) list();
        if (args[0].equals("tree")) tree();
        if (args[0].equals("leak")) leak();
        if (args[0].equals("recede")) recede();
        if (args[0].equals("crowded")) crowded();
        if (args[0].equals("many")) many();
        if (args[0].equals("classes")) classes();
        System.out.println("ready");
        System.in.read();
    }
}
