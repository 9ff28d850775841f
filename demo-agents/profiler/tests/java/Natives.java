import java.util.Scanner;

/** Loads a build of natives.cpp, and spends CPU time in the listed ways. It prints any other word, and waits. */
public class Natives {
    static native void sort();

    static native void clock();

    static native void thread();

    static native void fiber();

    static native void deep();

    static native void stripped();

    static native void files();

    static native void swap();

    /** Ends the process without running any library's destructors. */
    static native void quit();

    public static void main(String[] args) {
        System.load(args[0]);
        for (String way : args[1].split(",")) {
            switch (way) {
                case "sort": sort(); break;
                case "clock": clock(); break;
                case "thread": thread(); break;
                case "fiber": fiber(); break;
                case "deep": deep(); break;
                case "stripped": stripped(); break;
                case "files": files(); break;
                case "swap": swap(); break;
                case "quit": quit(); break;
                default:
                    System.out.println(way);
                    new Scanner(System.in).nextLine();
            }
        }
    }
}
