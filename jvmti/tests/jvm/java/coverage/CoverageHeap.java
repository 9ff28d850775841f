/** A small graph: three nodes in a row, and a leaf that refers to itself. */
public class CoverageHeap {
    static class Node {
        int id;
        Node next;
        Object[] data;
        static long shared = 99;

        Node(int id, Node next) {
            this.id = id;
            this.next = next;
        }
    }

    static class Leaf extends Node {
        Leaf() {
            super(4, null);
            next = this;
        }
    }

    static final Node first = new Node(1, new Node(2, new Node(3, new Leaf())));
    static final Object[] values = {
        new boolean[] {true, false}, new byte[] {-1}, new char[] {'x'}, new short[] {-2},
        new int[] {3}, new long[] {4}, new float[] {5.5f}, new double[] {6.5}, new long[0],
    };
    static final String text = new String("h\u00e9\u20ac");

    static void holdOnStack() {
        Node local = new Node(5, null);
        Coverage.check("stack_roots");
        local.id++;
    }
}
