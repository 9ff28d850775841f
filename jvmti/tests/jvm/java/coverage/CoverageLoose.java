/** Depends on no other class of the program, so that it can be patched, reloaded and unloaded. */
public class CoverageLoose {
    static String version() {
        return "version-1";
    }

    static String around(Runnable inside) {
        inside.run();
        return "version-1";
    }

    static int bare(int number, String text) {
        return number;
    }

    static int inner(boolean probe) {
        return probe ? new Throwable().getStackTrace()[0].getLineNumber() : 0;
    }

    static int outer(boolean probe) {
        return inner(probe);
    }

    static void heat() {
        for (int i = 0; i < 5000; i++) {
            outer(false);
        }
    }
}
