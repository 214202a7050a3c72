// Serves Google's fake Pub/Sub over gRPC, and lets tests drive it over HTTP.
//
//	pstest GRPC_ADDRESS HTTP_ADDRESS
//
// POST /Publish, /CreateTopic and the rest take and give the request and reply of that call as
// JSON. /Messages lists all that has been published. /Down and /Up cut clients off and let them
// back, and /Fail?method=Publish&code=16 refuses a call until it is given code 0. After
// /Bundle?subscription=NAME, its next stream begins with all that is waiting in one reply, where
// the fake would send a message at a time, in any order.
package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"

	pb "cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// Google's limit on a request.
const largestRequest = 10_000_000

var (
	fake     = pstest.NewServerWithAddress("127.0.0.1:0")
	server   *grpc.Server
	failures sync.Map
	bundled  sync.Map
)

func failure(method string) error {
	if code, found := failures.Load(path.Base(method)); found {
		return status.Error(code.(codes.Code), "refused for a test")
	}
	return nil
}

// Lets leases lapse after a second in subscriptions named brief-*, so that tests see redeliveries
// without waiting.
type impatient struct{ grpc.ServerStream }

func (stream impatient) RecvMsg(request any) error {
	err := stream.ServerStream.RecvMsg(request)
	pull, is := request.(*pb.StreamingPullRequest)
	if err != nil || !is {
		return err
	}
	if strings.Contains(pull.Subscription, "/brief-") {
		pull.StreamAckDeadlineSeconds = 1
	}
	if _, found := bundled.LoadAndDelete(pull.Subscription); !found {
		return nil
	}
	waiting, err := fake.GServer.Pull(stream.Context(), &pb.PullRequest{
		Subscription: pull.Subscription, MaxMessages: 1000, ReturnImmediately: true,
	})
	if err != nil || len(waiting.ReceivedMessages) == 0 {
		return err
	}
	return stream.SendMsg(&pb.StreamingPullResponse{ReceivedMessages: waiting.ReceivedMessages})
}

func up(address string) {
	server = grpc.NewServer(
		grpc.MaxRecvMsgSize(largestRequest),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, call *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
			if err := failure(call.FullMethod); err != nil {
				return nil, err
			}
			return next(ctx, request)
		}),
		grpc.StreamInterceptor(func(service any, stream grpc.ServerStream, call *grpc.StreamServerInfo, next grpc.StreamHandler) error {
			if err := failure(call.FullMethod); err != nil {
				return err
			}
			return next(service, impatient{stream})
		}))
	pb.RegisterPublisherServer(server, &fake.GServer)
	pb.RegisterSubscriberServer(server, &fake.GServer)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	go server.Serve(listener)
}

func expose[R any, Request interface {
	*R
	proto.Message
}, Reply proto.Message](name string, call func(context.Context, Request) (Reply, error)) {
	http.HandleFunc("/"+name, func(out http.ResponseWriter, in *http.Request) {
		request := Request(new(R))
		var reply Reply
		body, err := io.ReadAll(in.Body)
		if err == nil {
			err = protojson.Unmarshal(body, request)
		}
		if err == nil {
			reply, err = call(in.Context(), request)
		}
		if err != nil {
			http.Error(out, err.Error(), http.StatusBadRequest)
			return
		}
		io.WriteString(out, protojson.Format(reply))
	})
}

func main() {
	expose("CreateTopic", fake.GServer.CreateTopic)
	expose("CreateSubscription", fake.GServer.CreateSubscription)
	expose("ListTopicSubscriptions", fake.GServer.ListTopicSubscriptions)
	expose("Publish", fake.GServer.Publish)
	http.HandleFunc("/Messages", func(out http.ResponseWriter, in *http.Request) {
		listed := []*pstest.Message{}
		for _, message := range fake.Messages() {
			if message.Topic == in.FormValue("topic") {
				listed = append(listed, message)
			}
		}
		json.NewEncoder(out).Encode(listed)
	})
	http.HandleFunc("/Fail", func(_ http.ResponseWriter, in *http.Request) {
		code, _ := strconv.Atoi(in.FormValue("code"))
		failures.Store(in.FormValue("method"), codes.Code(code))
	})
	http.HandleFunc("/Bundle", func(_ http.ResponseWriter, in *http.Request) {
		bundled.Store(in.FormValue("subscription"), true)
	})
	http.HandleFunc("/Down", func(http.ResponseWriter, *http.Request) { server.Stop() })
	http.HandleFunc("/Up", func(http.ResponseWriter, *http.Request) { up(os.Args[1]) })
	up(os.Args[1])
	log.Fatal(http.ListenAndServe(os.Args[2], nil))
}
