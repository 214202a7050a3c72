package millrace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * The Millrace process that started the driver. The two exchange words that end in a NUL, and
 * src/flink/driver.h is the other side. The JVM ends as soon as the parent has gone.
 */
final class Parent {
  private final PrintStream out = System.out;
  private final BlockingQueue<String> words = new LinkedBlockingQueue<>();

  Parent() {
    System.setOut(System.err);
    new Thread(this::listen, "parent").start();
  }

  String next() throws InterruptedException {
    return words.take();
  }

  void ready() {
    say("R");
  }

  void notice(String text) {
    say("N" + text);
  }

  /** The pipeline or the command line is wrong. Like the next two, it does not return. */
  void refuse(String why) {
    end("P" + why);
  }

  void fail(String why) {
    end("F" + why);
  }

  void leave() {
    end("D");
  }

  private synchronized void end(String word) {
    say(word);
    Runtime.getRuntime().halt(0);
  }

  private synchronized void say(String word) {
    out.writeBytes((word.replace('\0', ' ') + '\0').getBytes(UTF_8));
    out.flush();
  }

  private void listen() {
    ByteArrayOutputStream word = new ByteArrayOutputStream();
    try {
      for (int next; (next = System.in.read()) >= 0; ) {
        if (next != 0) {
          word.write(next);
        } else {
          words.add(word.toString(UTF_8));
          word.reset();
        }
      }
    } catch (IOException gone) {
      gone.printStackTrace();
    }
    Runtime.getRuntime().halt(1);
  }
}
