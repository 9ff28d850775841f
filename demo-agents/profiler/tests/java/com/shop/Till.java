package com.shop;

/** Two threads allocate arrays of 1,016 bytes: one args[0] of them, and the other five. */
public class Till {
    static volatile Object sink;

    static void ring(int times) {
        for (int i = 0; i < times; i++) {
            sink = new long[125];
        }
    }

    public static void main(String[] args) throws Exception {
        // Uses up the allocation buffer that the thread got before sampling began.
        for (int i = 0; i < 100; i++) sink = new byte[1 << 16];
        Thread first = new Thread(() -> ring(Integer.parseInt(args[0])), "the first till");
        Thread second = new Thread(() -> ring(5), "the second till");
        first.start();
        second.start();
        first.join();
        second.join();
        System.gc();
    }
}
