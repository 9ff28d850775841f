package com.example.agent;

/** Counters that the agent keeps. */
public final class Counters {
    private Counters() { }

    /** Adds an amount that is not negative, and returns the new total. */
    public static native long add(String name, long amount);

    public static long increment(String name) {
        return add(name, 1);
    }
}
